package table_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/habitcast/habitcast/table"
)

var orders = table.Schema{Fields: []table.Field{
	{Name: "user", Type: table.Text},
	{Name: "time", Type: table.Time},
	{Name: "amount", Type: table.Number, Optional: true, AllowEmpty: true},
}}

func read(tb testing.TB, text string, schema table.Schema, options table.Options) (*table.Table, error) {
	tb.Helper()
	return table.Read(tb.Context(), strings.NewReader(text), "in", schema, options)
}

func written(tb testing.TB, t *table.Table, format table.Format) string {
	tb.Helper()
	var text strings.Builder
	if err := t.Write(tb.Context(), &text, format); err != nil {
		tb.Fatal(err)
	}
	return text.String()
}

// outcome is the table as CSV, or the error.
func outcome(tb testing.TB, text string, schema table.Schema, options table.Options) string {
	tb.Helper()
	got, err := read(tb, text, schema, options)
	if err != nil {
		return err.Error()
	}
	return written(tb, got, table.CSV)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // A buffer takes all.
	_ = w.Close()
	return packed.String()
}

const clean = "user,time,amount\n007,2024-12-31,1234.5\nMüller,2024-01-02,\n1e5,2024-01-03,-2\n"

func TestEveryWayOfSavingGivesTheCleanTable(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"gzip":             gzipped(clean),
		"UTF-16":           utf16,
		"mark and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"spaces":           strings.ReplaceAll(clean, ",", " , "),
		"blank rows":       strings.ReplaceAll(clean, "\n", "\n\n,,\n  \n"),
		"last separator":   strings.ReplaceAll(clean, "\n", ",\n"),
		"no last line end": strings.TrimSpace(clean),
		"titles":           "Orders; all, of 2024\nUser,Ann\n\n" + clean,
		"German":           "sep=;\n User ;TIME;Amount (€)\n007;31.12.2024;1.234,50 €\nMüller;02.01.2024;\n1e5;03.01.2024;-2,00 €\n",
		"American":         "amount,note,time,user\n\"$1,234.50\",\"a\n\"\"b\"\"\",12/31/24,\"007\"\nN/A,\"Big\" Joe,1/2/24,Müller\n($2.00),5\" nail,1/3/24,1e5\n",
		"JSON Lines":       `{"user":"007","time":1735603200,"amount":1234.5,"tags":{"a":[1]}}` + "\n" + `{"user":"M\u00fcller","time":1704153600,"amount":NaN}` + "\n\n" + `{"time":1704240000,"amount":"-2","user":1e5}`,
	} {
		if got := outcome(t, text, orders, table.Options{}); got != clean {
			t.Errorf("%s: got %q", name, got)
		}
	}
	latin := strings.NewReplacer("ü", "\xfc", "user", "Kunden-Nr.").Replace(clean)
	if got := outcome(t, latin, orders, table.Options{Encoding: "windows-1252", Columns: map[string]string{"user": "kunden nr"}}); got != clean {
		t.Errorf("with options: got %q", got)
	}
}

func TestFaultsNameThePlaceAndTheMend(t *testing.T) {
	long := gzipped(clean + strings.Repeat("a,2024-01-01,1\n", 40_000))
	for text, want := range map[string]string{
		"":                                   "in: the file is empty",
		"id,time\n1,2024-01-01":              `in, line 1: there is no column "user" among "id", "time"; add it, or name the one to use with --columns user=HEADER`,
		"user,time,user\n":                   `columns 1 and 3 are both named "user"`,
		clean + "a,2024-01-01,1 kg":          `in, line 5, column "amount": "1 kg" is not a number; correct it`,
		clean + "a,2024-01-01,inf":           "is not a finite number",
		clean + "\"a\nb\",2024-01-01,\nc,,1": `line 7, column "time": the cell is empty`,
		clean + "Total,,1232.5":              "this looks like a totals row",
		clean + "a,2024-01-01,1,5":           "line 5: the row has 4 cells, but the table has 3 columns",
		clean + "\"a,2024-01-01,1\nb":        "line 5: a quotation mark opens a cell",
		clean + "\xfc,2024-01-01,1":          "line 5: the text is not UTF-8; name its character set, as in --encoding",
		"u\x00s\x00":                         "--encoding utf-16le",
		long[:len(long)-20]:                  "the file is cut off",
		`[{"user":"a"}]`:                     "is not a JSON object",
		"PAR1 and no more":                   "not a readable Parquet file",
		"PK\x03\x04 and no more":             "not a readable xlsx workbook",
		"\xd0\xcf\x11\xe0":                   "old .xls workbook",
		strings.Repeat("a,", 100_001):        "more than the limit of 100000 columns",
	} {
		if got := outcome(t, text, orders, table.Options{}); !strings.Contains(got, want) {
			t.Errorf("%.80q: got %.200q, want %q", text, got, want)
		}
	}
	if got := outcome(t, clean, orders, table.Options{Columns: map[string]string{"amount": "totl"}}); !strings.Contains(got, `there is no column "totl"`) {
		t.Errorf("a mistyped mapping gave %q", got)
	}
}

type endless byte

func (e endless) Read(buffer []byte) (int, error) {
	return copy(buffer, bytes.Repeat([]byte{byte(e)}, len(buffer))), nil
}

func TestReadingStops(t *testing.T) {
	after := func(ctx context.Context, rest io.Reader) error {
		_, err := table.Read(ctx, io.MultiReader(strings.NewReader(clean), rest), "in", orders, table.Options{})
		return err
	}
	if err := after(t.Context(), endless('x')); err == nil || !strings.Contains(err.Error(), "line 5: the row is longer than the limit") {
		t.Errorf("an endless line gave %v", err)
	}
	if err := after(t.Context(), iotest.ErrReader(iotest.ErrTimeout)); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("a failing reader gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := after(ctx, endless('\n')); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestWhatIsAssumedIsNoted(t *testing.T) {
	got, err := read(t, "Orders\nuser,time,price\na,2024-01-01,1\n\nb,2024-01-01\n", orders, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"starts on line 2", "fewer cells than the header: 1, the first on line 5", `among "price", name it with --columns amount=`} {
		if !strings.Contains(strings.Join(got.Notes, "\n"), want) {
			t.Errorf("no note %q in %q", want, got.Notes)
		}
	}
	if got, want := got.ErrorAt(1, "user", "is unknown", "remove it").Error(), `in, line 5, column "user": "b" is unknown; remove it`; got != want {
		t.Errorf("got %q", got)
	}
}

func TestTheLastRowSettlesAllBlocksAtAnyThreadCount(t *testing.T) {
	const rows = 40_000
	var text, want strings.Builder
	text.WriteString("user;time;amount\n")
	want.WriteString("user,time,amount\n")
	for i := range rows {
		fmt.Fprintf(&text, "\"u\n;%d\";01/02/2024;%d.250\n", i%977, 1+i%9)
		fmt.Fprintf(&want, "\"u\n;%d\",2024-02-01,%d250\n", i%977, 1+i%9)
	}
	text.WriteString("z;13/02/2024;0,5\n")
	want.WriteString("z,2024-02-13,0.5\n")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 8} {
		runtime.GOMAXPROCS(threads)
		got, err := read(t, text.String(), orders, table.Options{})
		if err != nil || written(t, got, table.CSV) != want.String() || got.Line(rows) != 2*rows+2 {
			t.Errorf("%d threads: wrong table, or %v", threads, err)
		}
	}
}

func TestAnOptionalKeyMayFirstAppearLate(t *testing.T) {
	early := strings.Repeat(`{"user":"a","time":"2024-01-01"}`+"\n", 20_000)
	if got := outcome(t, early+`{"user":"b","time":"2024-01-01","Amount":3}`, orders, table.Options{}); !strings.HasSuffix(got, "a,2024-01-01,\nb,2024-01-01,3\n") {
		t.Errorf("got %.200q", got)
	}
	kinds := table.Schema{Fields: []table.Field{{Name: "user", Type: table.Text}, {Name: "event", Type: table.Text, Optional: true}}}
	if got := outcome(t, early+`{"user":"b","event":"email"}`, kinds, table.Options{}); !strings.Contains(got, "line 20001") {
		t.Errorf("a late key that every row needs gave %.200q", got)
	}
	if got := outcome(t, early, orders, table.Options{}); !strings.HasPrefix(got, "user,time\n") {
		t.Errorf("got %.200q", got)
	}
}

func TestInferredTypes(t *testing.T) {
	got, err := read(t, "Survey\n,zip,size,age,income,name\n0,01234,1,30,1.50,Ann\n1,20000,2,NA,2.5,NA\n2,30000,5+,41,,Bo\n", table.Schema{}, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := `{"zip":"01234","size":"1","age":30,"income":1.5,"name":"Ann"}
{"zip":"20000","size":"2","age":null,"income":2.5,"name":"NA"}
{"zip":"30000","size":"5+","age":41,"income":null,"name":"Bo"}
`
	if text := written(t, got, table.JSONLines); text != want || !strings.Contains(strings.Join(got.Notes, ""), `"size" is read as text, since line 5 has "5+"`) {
		t.Errorf("got %s with notes %q", text, got.Notes)
	}
	for text, want := range map[string]string{
		"x\n1.5\n2.5\noops\n":             `line 4, column "x": "oops" is not a number`,
		"id,x\na,1\nb,2\nGrand total,3\n": `line 4, column "id": "Grand total" marks a totals row`,
	} {
		if got := outcome(t, text, table.Schema{}, table.Options{}); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// However the wanted headers are decorated, and whatever stands beside them, the right columns are read or none.
func FuzzHeader(f *testing.F) {
	f.Add("Amount (€)", "note", byte(0))
	f.Add("user", " TIME_", byte(1))
	f.Fuzz(func(t *testing.T, third, fourth string, separator byte) {
		quoted := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
		text := strings.ReplaceAll("user\x00time\x00"+quoted(third)+"\x00"+quoted(fourth)+"\n007\x002024-12-31\x003\x004\n", "\x00", string(",;\t|"[separator%4]))
		got, err := read(t, text, orders, table.Options{})
		if _, named := errors.AsType[*table.Error](err); named {
			return
		}
		if err != nil || got.Len() != 1 || got.Column("user").Text(0) != "007" {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "a;b\n\"1\"\"\";2,5\n", "1 2\n3 4", `{"user":1,"time":"1/2/03"}`, "\x93NUMPY\x01\x00v\x00{'descr': '|u1', 'fortran_order': True, 'shape': (1, 2), }\nab"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, schema := range []table.Schema{orders, {}} {
			if got, err := read(t, text, schema, table.Options{}); err == nil {
				written(t, got, table.CSV) // This fails if the columns differ in length.
			}
		}
		if m, err := table.ReadMatrix(t.Context(), strings.NewReader(text), "in", table.Options{}); err == nil && len(m.Values) != m.Rows*m.Columns {
			t.Errorf("%d values for %d by %d", len(m.Values), m.Rows, m.Columns)
		}
	})
}
