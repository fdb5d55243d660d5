package customers_test

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard/shardtest"
	"github.com/habitcast/habitcast/internal/simulated/market"
	"github.com/habitcast/habitcast/table"
)

func TestTheSameBytesInMemoryFromDiskAndOnACrew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.csv")
	log, err := market.After(market.Shop(3, 500), 30).Log()
	if err := cmp.Or(err, log.Table().WriteFile(t.Context(), path)); err != nil {
		t.Fatal(err)
	}
	open := func(ctx context.Context) (*events.Parted, error) {
		return events.Open(ctx, []events.Source{{Path: path}}, table.Options{})
	}
	results := func(ctx context.Context, data events.Data) string {
		var all bytes.Buffer
		for _, kind := range []customers.ModelKind{customers.Full, customers.Plain} {
			model, err := customers.Fit(ctx, data, customers.Options{Model: kind, Stimuli: []string{"email", "catalog", "sms"}})
			if err != nil {
				t.Fatal(err)
			}
			// The log's own last weeks stand for planned contacts.
			options := customers.ForecastOptions{From: time.UnixMicro(data.InParts().Last).AddDate(0, 0, -14), Horizon: 14 * 24 * time.Hour, Contacts: data}
			forecast, err := model.Forecast(ctx, data, options)
			if err != nil {
				t.Fatal(err)
			}
			if err := cmp.Or(model.Save(&all), forecast.Pieces(ctx).Write(ctx, &all, table.CSV)); err != nil {
				t.Fatal(err)
			}
		}
		return all.String()
	}
	inMemory, err := open(t.Context())
	ctx := shardtest.OnDisk(t)
	onDisk, diskErr := open(ctx)
	if err := cmp.Or(err, diskErr); err != nil || onDisk.Parts.Len() <= inMemory.Parts.Len() {
		t.Fatalf("the log was not read in pieces: %v", err)
	}
	want := results(t.Context(), inMemory)
	if results(ctx, onDisk) != want {
		t.Error("the results from disk differ")
	}
	if results(shardtest.OnCrew(t, open)) != want {
		t.Error("the crew's results differ")
	}
}
