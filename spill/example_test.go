package spill_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/spill"
	"github.com/habitcast/habitcast/table"
)

func ExampleWithin() {
	exports, err := os.MkdirTemp("", "exports")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(exports)
	for name, rows := range map[string]string{"may.csv": "ann,2024-05-02\nbob,2024-05-09\n", "june.csv": "ann,2024-06-01\n"} {
		if err := os.WriteFile(filepath.Join(exports, name), []byte("user,time\n"+rows), 0o600); err != nil {
			log.Panic(err)
		}
	}

	ctx, remove := spill.Within(context.Background(), 8<<30, "")
	defer func() { _ = remove() }()
	// However large it is, customers.Fit takes this log under the same context.
	history, err := events.Open(ctx, []events.Source{{Path: exports}}, table.Options{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(history.Events, "events")
	// Output: 3 events
}
