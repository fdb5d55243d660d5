package table_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/table"
)

// inFolder moves the test to a new folder with these files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func converted(t *testing.T, text string, schema table.Schema, format table.Format) string {
	t.Helper()
	got, err := read(t, text, schema, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return written(t, got, format)
}

func TestAFolderIsOneTable(t *testing.T) {
	inFolder(t, map[string]string{
		"in/1.csv":             "user,time\na,01/02/2024\n",
		"in/2.csv":             "amount;time;user\n1.250;02/02/2024;b\n",
		"in/3/part.jsonl.gz":   gzipped(`{"user":"a","time":"13/02/2024","amount":"0,5"}`),
		"in/4.parquet":         converted(t, "user,time\nc,2024-02-14\n", orders, table.Parquet),
		"in/5.csv.gz":          gzipped(""),
		"in/6.csv":             "",
		"in/_SUCCESS":          "x",
		"in/.1.csv.crc":        "x",
		"in/_temporary/7.csv":  "x",
		"in/Thumbs.db":         "x",
		"in/~$book.xlsx":       "x",
		"odd[1].csv":           clean,
		"parts/user=a%2Fb/p":   "time\n2024-01-01\n",
		"parts/user=c/p":       converted(t, "time\n2024-01-02\n", table.Schema{}, table.Parquet),
		"formats/1.csv":        "user,time\na,2024-01-01\n",
		"formats/2.jsonl":      `{"user":"b","time":1704153600}`,
		"layouts/1.csv":        "user,time\na,13/01/2024\n",
		"layouts/2.csv":        "user,time\n\na,01/13/2024\n",
		"bad/1.csv":            clean,
		"bad/2.csv":            "user,time\na,never\n",
		"nothing/_SUCCESS":     "x",
		"nothing/part-0.jsonl": "",
	})
	const all = "user,time,amount\na,2024-02-01,\nb,2024-02-02,1250\na,2024-02-13,0.5\nc,2024-02-14,\n"
	for path, want := range map[string]string{
		"in":         all,
		"./in/*":     all,
		"odd[1].csv": clean,
		"parts":      "user,time\na/b,2024-01-01\nc,2024-01-02\n",
		"formats":    "user,time\na,2024-01-01\nb,2024-01-02\n",
		"in/1.*":     `in/1.csv, line 2, column "time": the date may be`,
		"layouts":    `layouts/2.csv, line 3, column "time": "01/13/2024" has another order of day and month than "13/01/2024" on line 2 of layouts/1.csv`,
		"bad":        `bad/2.csv, line 2, column "time": "never"`,
		"nothing":    "nothing: there is no file with data here",
		"*.xlsx":     "*.xlsx: there is no file with data here",
	} {
		got, err := table.ReadFile(t.Context(), path, orders, table.Options{})
		if err != nil && !strings.HasPrefix(filepath.ToSlash(err.Error()), want) || err == nil && written(t, got, table.CSV) != want {
			t.Errorf("%s: got %v and %v, want %q", path, got, err, want)
		}
	}
	got, _ := table.ReadFile(t.Context(), "in", orders, table.Options{})
	if fault := got.ErrorAt(2, "user", "", ""); filepath.ToSlash(fault.File) != "in/3/part.jsonl.gz" || fault.Line != 1 {
		t.Errorf("the third row is at %v", fault)
	}
	if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], `1.csv and 1 more: there is no column "amount"`) {
		t.Errorf("the notes are %q", got.Notes)
	}
	strict := table.Schema{Fields: []table.Field{{Name: "amount", Type: table.Text, Optional: true}}}
	if _, err := table.ReadFile(t.Context(), "in", strict, table.Options{}); err == nil || !strings.Contains(err.Error(), `1.csv: there is no column "amount", which`) {
		t.Errorf("a column that may not be empty gave %v", err)
	}
}

func TestWouldRead(t *testing.T) {
	inFolder(t, map[string]string{"in/a.csv": clean})
	for pair, want := range map[[2]string]bool{
		{"in", "in/new.csv"}: true, {".", "in/new/b"}: true, {"in/*.csv", "./in/new.csv"}: true, {"i*", "in/new"}: true,
		{"in", "new.csv"}: false, {"in", "in/_new/b.csv"}: false, {"in/*.csv", "in/new.model"}: false, {"in/*", "in/.new"}: false, {"in/a.csv", "in/b.csv"}: false,
	} {
		if table.WouldRead(pair[0], pair[1]) != want {
			t.Errorf("WouldRead(%q) is not %v", pair, want)
		}
	}
}

// placedRows gives each row with its place.
func placedRows(t *table.Table) (rows []string) {
	for row := range t.Len() {
		text := fmt.Append(nil, t.File(row), t.Line(row))
		for i := range t.Columns {
			text = fmt.Append(text, t.Columns[i].Type, t.Columns[i].Text(row))
		}
		rows = append(rows, string(text))
	}
	return rows
}

func TestPiecesHaveTheRowsOfTheWhole(t *testing.T) {
	const rows = 12_000
	var early strings.Builder
	early.WriteString("user;time;amount;size;code;" + "remark\n")
	for i := range rows {
		fmt.Fprintf(&early, "u%d;01/02/2024;%d.250;%d;%d;%s\n", i%977, 1+i%9, i%5, i%7, strings.Repeat("x", 40))
	}
	text, schema := early.String()+"\nz;13/02/2024;0,5;1;007;x\n", table.Schema{Fields: orders.Fields, Others: true}
	inFolder(t, map[string]string{
		"a.csv": text, "a.gz": gzipped(text), "a.jsonl": converted(t, text, schema, table.JSONLines), "a.parquet": converted(t, text, schema, table.Parquet),
		"days/1.csv": early.String(), "days/2.csv": "time;user;amount;size;code;remark\n13/02/2024;z;0,5;1;007;x\n", "ambiguous.csv": early.String(),
	})
	for _, path := range []string{"a.csv", "a.gz", "a.jsonl", "a.parquet", "days", "-"} {
		whole, err := table.ReadFile(t.Context(), path, schema, table.Options{Stdin: strings.NewReader(text)})
		if err != nil {
			t.Fatal(err)
		}
		var pieces []*table.Table
		rest, err := table.ReadPieces(t.Context(), path, schema, table.Options{Stdin: strings.NewReader(text)}, 1000, func(piece *table.Table) error {
			pieces = append(pieces, piece)
			return nil
		})
		var got []string
		for _, piece := range pieces {
			got = append(got, placedRows(piece)...)
		}
		if err != nil || !slices.Equal(got, placedRows(whole)) || len(pieces) < 3 && path != "-" || rest.Len() > 0 || len(rest.Columns) != 6 || !slices.Equal(rest.Notes, whole.Notes) {
			t.Errorf("%s: %d pieces with %d rows, then %+v and %v", path, len(pieces), len(got), rest, err)
		}
	}
	full := errors.New("full")
	refuse := func(*table.Table) error { return full }
	for _, path := range []string{"a.csv", "a.parquet"} {
		if _, err := table.ReadPieces(t.Context(), path, orders, table.Options{}, 10, refuse); err == nil || err.Error() != "full" {
			t.Errorf("%s: the error of take became %v", path, err)
		}
	}
	if _, err := table.ReadPieces(t.Context(), "ambiguous.csv", orders, table.Options{}, 10, refuse); err == nil || !strings.Contains(err.Error(), "--date-order") {
		t.Errorf("an ambiguous file gave %v", err)
	}
}
