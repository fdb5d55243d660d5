package table_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/habitcast/habitcast/table"
)

func ExampleRead() {
	export := "Orders of 2024\nCustomer;Ordered;Total\n007;31.12.2024;1.234,50 €\n"
	schema := table.Schema{Fields: []table.Field{
		{Name: "customer", Type: table.Text},
		{Name: "ordered", Type: table.Time},
		{Name: "total", Type: table.Number},
	}}
	orders, err := table.Read(context.Background(), strings.NewReader(export), "orders.csv", schema, table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := orders.Write(context.Background(), os.Stdout, table.JSONLines); err != nil {
		log.Fatal(err)
	}
	// Output: {"customer":"007","ordered":"2024-12-31","total":1234.5}
}
