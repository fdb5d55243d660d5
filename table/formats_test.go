package table_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/table"
)

func TestEveryFormatReadsBackWhatItWrote(t *testing.T) {
	berlin := zone(t, "Europe/Berlin")
	at := time.Date(2024, 7, 1, 17, 7, 9, 0, berlin).UnixMicro()
	want := table.New(
		table.Texts("user", []string{"007", "=1+1", "'=1", "</script>", "a,\"b\"\nc", "", "-5"}),
		table.Numbers("amount", []float64{0.1, math.NaN(), 1e-300, -1234.5, 1.234, math.Inf(-1), 3.14159265358979}),
		table.Wholes("rank", []int64{1, 2, table.NoWhole, -4, 5, 6, 1 << 40}),
		table.Times("at", []int64{at, at + 250_000, at, table.NoTime, 0, -1e6, at}, berlin),
	)
	var schema table.Schema
	for _, column := range want.Columns {
		schema.Fields = append(schema.Fields, table.Field{Name: column.Name, Type: column.Type, AllowEmpty: true, AllowInfinite: true})
	}
	for _, name := range []string{"t.csv", "t.TSV", "t.jsonl", "t.parquet", "t.xlsx", "t.csv.gz", "t.parquet.gz", "t.xlsx.gz"} {
		path := filepath.Join(t.TempDir(), name)
		if err := want.WriteFile(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		got, err := table.ReadFile(t.Context(), path, schema, table.Options{Location: berlin})
		if err != nil {
			t.Fatal(err)
		}
		if text := written(t, got, table.JSONLines); text != written(t, want, table.JSONLines) {
			t.Errorf("%s: got %s", name, text)
		}
	}
}

func TestAnyLabelSurvivesASpreadsheetCSV(t *testing.T) {
	schema := table.Schema{Fields: []table.Field{{Name: "a", Type: table.Text}, {Name: "b", Type: table.Text}}}
	property.Check(t, func(r *rapid.T) {
		labels := rapid.SliceOfN(rapid.StringMatching("[-=+@'\" \t\r\n,;|1aü]{1,6}"), 1, 5).Draw(r, "labels")
		want := table.New(table.Texts("a", labels), table.Texts("b", labels))
		text := written(t, want, table.SpreadsheetCSV)
		if got := outcome(t, text, schema, table.Options{}); got != written(t, want, table.CSV) {
			r.Fatalf("%q came back as %q", text, got)
		}
	})
}

func TestFormulasStayText(t *testing.T) {
	labels := table.New(table.Texts("@id", []string{"=1+1", "-2+3", "+SUM(A1)", "-5"}))
	if got := written(t, labels, table.SpreadsheetCSV); got != "'@id\n'=1+1\n'-2+3\n'+SUM(A1)\n-5\n" {
		t.Errorf("got %q", got)
	}
	book, err := excelize.OpenReader(strings.NewReader(written(t, labels, table.XLSX)))
	if err != nil {
		t.Fatal(err)
	}
	formula, _ := book.GetCellFormula("Sheet1", "A2")
	if value, err := book.GetCellValue("Sheet1", "A2"); err != nil || value != "=1+1" || formula != "" {
		t.Errorf("got value %q, formula %q, %v", value, formula, err)
	}
}

func TestAligned(t *testing.T) {
	got := written(t, table.New(
		table.Texts("user", []string{"日本語", "\x1b[0m"}), table.Numbers("chance", []float64{1.0 / 3, 1e-9}), table.Numbers("amount", []float64{1234.567, 2}),
	), table.Aligned)
	want := "user        chance   amount\n日本語      0.3333  1234.57\n\"\\x1b[0m\"  1.0e-09     2.00\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(data []byte) (int, error) {
	if d.room -= len(data); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

func TestWritingReportsFaults(t *testing.T) {
	for format := table.CSV; format <= table.Aligned; format++ {
		if err := table.New(table.Wholes("n", make([]int, 100))).Write(t.Context(), &fullDisk{20}, format); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("format %d on a full disk: %v", format, err)
		}
	}
	if err := table.New(table.Wholes("a", []int{1}), table.Numbers("b", nil)).Write(t.Context(), io.Discard, table.CSV); err == nil {
		t.Error("columns of different lengths were written")
	}
	if err := table.New(table.Wholes("n", make([]int, 1<<20))).Write(t.Context(), io.Discard, table.XLSX); err == nil {
		t.Error("more rows were written than a sheet holds")
	}
}

func TestParquetFromOtherWriters(t *testing.T) {
	const local, instant = "2024-07-01T17:07:09+09:00", "2024-07-02T02:07:09+09:00"
	// INT96, which Spark writes for every timestamp, is an instant.
	for name, first := range map[string]string{"pandas": local, "spark": instant} {
		schema := table.Schema{Fields: []table.Field{{Name: "id", Type: table.Text, AllowEmpty: true}}, Others: true}
		got, err := table.ReadFile(t.Context(), "testdata/"+name+".parquet", schema, table.Options{Location: zone(t, "Asia/Tokyo")})
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(written(t, got, table.CSV), "\n")
		want := "18446744073709551615,007," + strings.Repeat(first+",", 3) + instant + ",2024-07-01,1234.5,1234.5,1234.5,17:07:09,"
		if lines[1] != want || lines[2] != ",,,,,,,,,,," || !strings.HasSuffix(lines[3], "1970-01-01T08:59:59+09:00,1969-12-31,-0.07,-0.07,-0.07,23:59:59,") {
			t.Errorf("%s: got %q", name, lines)
		}
	}
	_, err := table.ReadFile(t.Context(), "testdata/pandas.parquet", table.Schema{Fields: []table.Field{{Name: "us", Type: table.Time}}}, table.Options{})
	if err == nil || !strings.Contains(err.Error(), `line 2, column "us": the cell is empty`) {
		t.Errorf("a null gave %v", err)
	}
}

func TestParquetFromDuckDB(t *testing.T) {
	got, err := table.ReadFile(t.Context(), "testdata/duckdb.parquet", table.Schema{
		Fields: []table.Field{{Name: "id", Type: table.Text, AllowEmpty: true}}, Others: true,
	}, table.Options{Location: zone(t, "Asia/Tokyo")})
	if err != nil {
		t.Fatal(err)
	}
	want := "id,uuid,kind,s,ms,us,ns,utc,date,short,long,wide,flag\n" +
		"17850,123e4567-e89b-12d3-a456-426614174000,Müller," + strings.Repeat("2024-07-01T17:07:09+09:00,", 4) + "2024-07-02T02:07:09+09:00,2024-07-01,-12.5,-12.5,-12.5,true\n" +
		",,,,,,,,,,,,\n"
	if text := written(t, got, table.CSV); text != want {
		t.Errorf("got\n%swant\n%s", text, want)
	}
}

// The point of a number that the format stores as one is a decimal point, whatever the text beside it has.
func TestStoredNumbersAreNotText(t *testing.T) {
	book := excelize.NewFile()
	var file bytes.Buffer
	if err := errors.Join(
		book.SetSheetCol("Sheet1", "A1", &[]any{"amount", "12,5", 1.234, "1.234"}),
		book.Write(&file),
	); err != nil {
		t.Fatal(err)
	}
	schema := table.Schema{Fields: []table.Field{{Name: "amount", Type: table.Number}}}
	for name, text := range map[string]string{"xlsx": file.String(), "JSON": `{"amount":"12,5"}` + "\n" + `{"amount":1.234}` + "\n" + `{"amount":"1.234"}`} {
		if got := outcome(t, text, schema, table.Options{}); got != "amount\n12.5\n1.234\n1234\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAColumnThatCannotTellItsDecimalMarkFollowsTheOthers(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\n3.135;0,5\n":       "a,b\n3135,0.5\n",
		"a;b\n3.135;0.5\n":       "a,b\n3.135,0.5\n",
		"a;b;c\n3,135;0,5;0.5\n": "--decimal",
	} {
		if got := outcome(t, text, table.Schema{}, table.Options{}); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// One mailing to everybody is as repetitive as a real log gets.
func TestARepetitiveFileIsNotTakenForABomb(t *testing.T) {
	if os.Getenv("HABITCAST_SLOW_TESTS") == "" {
		t.Skip("set HABITCAST_SLOW_TESTS")
	}
	const rows, members = 40_000, 100
	lines := gzipped(strings.Repeat("everybody,2024-01-01T08:00:00Z,0\n", rows))
	var parquet bytes.Buffer
	alike := table.New(table.Coded("user", []string{"a"}, make([]int32, rows*members)), table.Times("time", make([]int64, rows*members), time.UTC))
	if err := alike.Write(t.Context(), &parquet, table.Parquet); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{gzipped("user,time,amount\n") + strings.Repeat(lines, members), parquet.String()} {
		if got, err := read(t, text, orders, table.Options{}); err != nil || got.Len() != rows*members {
			t.Errorf("%d bytes gave %v", len(text), err)
		}
	}
}

func TestWorkbookWithACoverSheetAnd1904Dates(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Orders")
	var file bytes.Buffer
	if err := errors.Join(err,
		book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
		book.SetCellValue("Sheet1", "A1", "Cover"),
		book.SetSheetRow("Orders", "B3", &[]any{"User", "Time", "Amount"}),
		book.SetSheetRow("Orders", "B5", &[]any{17850, time.Date(2024, 12, 31, 17, 7, 9, 0, time.UTC), 1.234}),
		book.Write(&file),
	); err != nil {
		t.Fatal(err)
	}
	for sheet, want := range map[string]string{"": "user,time,amount\n17850,2024-12-31T17:07:09Z,1.234\n", "sheet1": `no column "user" among "Cover"`, "Sales": `no sheet "Sales"`} {
		if got := outcome(t, file.String(), orders, table.Options{Sheet: sheet}); !strings.Contains(got, want) {
			t.Errorf("sheet %q: got %q", sheet, got)
		}
	}
}

func npy(description string, values any) string {
	header := "{" + description + ", }\n"
	data, _ := binary.Append(nil, binary.LittleEndian, values) // The tests pass slices of numbers.
	return "\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header + string(data)
}

func TestMatrices(t *testing.T) {
	const numbered = "[x1 x2] [1.5 2 3 4]"
	for text, want := range map[string]string{
		"1.5,2\n3,4\n":                    numbered,
		"1,5;2\n3;4\n":                    numbered,
		"1.5,2,\n3,4,\n":                  numbered,
		"1.5e+00  2e+00\n 3e+00  4e+00\n": numbered,
		"1,0\n0,1\n":                      "[x1 x2] [1 0 0 1]",
		"1.5,\n3,4\n5,6\n":                "[x1 x2] [1.5 NaN 3 4 5 6]",
		"0.5\n-inf\n":                     "[x1] [0.5 -Inf]",
		"a,1.5,2\nb,3,4\n":                "[x2 x3] [1.5 2 3 4]",
		"name,a,2020\np,1.5,2\nq,3,4\n":   "[a 2020] [1.5 2 3 4]",
		",0,1\n0,1.5,2\n1,3,4\n":          "[0 1] [1.5 2 3 4]",
		npy("'descr': '<f8', 'fortran_order': False, 'shape': (2, 2)", []float64{1.5, 2, 3, 4}): numbered,
		npy("'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)", []float32{1.5, 3, 2, 4}):  numbered,
		npy("'descr': '<i4', 'fortran_order': False, 'shape': (2,)", []int32{-1, 7}):            "[x1] [-1 7]",
		npy("'descr': '<f8', 'fortran_order': False, 'shape': (2000000000, 9)", []float64{1}):   "cut off",
		npy("'descr': '<f8', 'fortran_order': False, 'shape': (1, 1, 1)", []float64{1}):         "one or two dimensions",
	} {
		m, err := table.ReadMatrix(t.Context(), strings.NewReader(text), "in", table.Options{})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(m.Names, m.Values)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
