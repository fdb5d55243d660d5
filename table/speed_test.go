package table_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/habitcast/habitcast/internal/simulated/plainlog"
	"github.com/habitcast/habitcast/table"
)

func BenchmarkFormats(b *testing.B) {
	log, err := read(b, string(plainlog.CSV(2_000_000)), plainlog.Schema(), table.Options{})
	if err != nil {
		b.Fatal(err)
	}
	for name, format := range map[string]table.Format{"csv": table.CSV, "jsonl": table.JSONLines, "parquet": table.Parquet} {
		b.Run("write-"+name, func(b *testing.B) {
			for b.Loop() {
				if err := log.Write(b.Context(), io.Discard, format); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("read-"+name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), name)
			if err := os.WriteFile(path, []byte(written(b, log, format)), 0o600); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := table.ReadFile(b.Context(), path, plainlog.Schema(), table.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
