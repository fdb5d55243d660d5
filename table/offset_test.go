package table_test

import (
	"strings"
	"testing"
	"time"

	"github.com/habitcast/habitcast/table"
)

func TestAColumnKeepsItsCommonestOffset(t *testing.T) {
	const file = "time\n2024-03-09T08:00-08:00\n2024-03-11T08:00-07:00\n2024-03-12T08:00-07:00\n"
	schema := table.Schema{Fields: []table.Field{{Name: "time", Type: table.Time}}}
	for want, location := range map[int]*time.Location{8: nil, 15: time.UTC} {
		rows, err := table.Read(t.Context(), strings.NewReader(file), "times.csv", schema, table.Options{Location: location})
		if err != nil {
			t.Fatal(err)
		}
		if c := rows.Column("time"); time.UnixMicro(c.Times[2]).In(c.Location).Hour() != want {
			t.Errorf("with the location %v, the column's is %v", location, c.Location)
		}
	}
}
