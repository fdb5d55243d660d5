package cli

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/habitcast/habitcast/table"
)

// readers has a line for each table that a command reads. That table is marked with @.
var readers = []string{
	"customers fit @events.csv --stimuli email,catalog --model plain -o /dev/null",
	"customers forecast plain.model @events.csv --horizon 1d",
	"customers evaluate @events.csv --stimuli email,catalog --model plain --split 2024-04-15",
	"customers effects plain.model @events.csv --horizon 1d",
	"customers features @events.csv",
	"customers plan plain.model @events.csv segment.yaml -o /dev/null",
	"customers compare plain.model @events.csv segment.yaml",
	"customers assign segment.model @events.csv",
	"customers control segment.model @events.csv",
	"customers lift segment.model @events.csv --until 2024-04-29",
	"sequences fit @visits.csv --model global -o /dev/null",
	"sequences evaluate @visits.csv --models global",
	"sequences predict blend.model @visits.csv",
	"sequences score blend.model @visits.csv",
	"sequences profile simplicial.model @visits.csv",
	"points cluster @points.csv",
	"points fit @points.csv -o /dev/null",
	"points score clusters.model @points.csv",
	"points sample conditional.model @points.csv",
	"weights --log @points.csv",
	"roads links @network.csv",
	"roads match @network.csv gps.csv",
	"roads match network.csv @gps.csv",
	"roads fit @network.csv samples.csv -o /dev/null",
	"roads fit network.csv @samples.csv -o /dev/null",
	"roads evaluate network.csv @samples.csv --methods pooled",
	"roads score pooled.model @samples.csv",
	"roads eta pooled.model @routes.csv",
}

// cells are the rows of a sample, from its header on.
type cells [][]string

func (c cells) text(separator, lineEnd string) []byte {
	var text []byte
	for _, row := range c {
		text = append(text, strings.Join(row, separator)+lineEnd...)
	}
	return text
}

const sampleTime = "2006-01-02T15:04:05"

// spelled rewrites the times, and the numbers that have a point.
func (c cells) spelled(at func(time.Time) string, number func(string) string) (rows cells) {
	for _, row := range c {
		row = slices.Clone(row)
		for i, cell := range row {
			if parsed, err := time.Parse(sampleTime, cell); err == nil {
				row[i] = at(parsed)
			} else if strings.Contains(cell, ".") {
				row[i] = number(cell)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func inLayout(layout string) func(time.Time) string {
	return func(at time.Time) string { return at.Format(layout) }
}

func gzipOf(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(content) // A buffer takes all.
	_ = w.Close()
	return packed.Bytes()
}

func (c cells) german() []byte {
	rows := c.spelled(inLayout("02.01.2006 15:04:05"), func(number string) string {
		if point := strings.Index(number, "."); point > 3 && number[0] != '-' {
			return number[:point-3] + "." + number[point-3:point] + "," + number[point+1:]
		}
		return strings.Replace(number, ".", ",", 1)
	})
	for i, name := range rows[0] {
		if len(rows[0]) > 3 || slices.Contains(rows[0], "time") { // The names of points are the user's own, and come back in results.
			rows[0][i] = " " + strings.ToUpper(strings.ReplaceAll(name, "_", " "))
		}
	}
	return slices.Concat([]byte("\ufeffExport\r\n\r\n"), rows[:2].text(";", "\r\n"), []byte(";;\r\n"), rows[2:].text(";", "\r\n"))
}

func (c cells) converted(t *testing.T, name string) string {
	t.Helper()
	rows, err := table.Read(t.Context(), bytes.NewReader(c.text(",", "\n")), name, table.Schema{
		Fields: []table.Field{{Name: "user", Type: table.Text, Optional: true}, {Name: "time", Type: table.Time, Optional: true}}, Others: true,
	}, table.Options{})
	path := filepath.Join(t.TempDir(), name)
	if err == nil {
		err = rows.WriteFile(t.Context(), path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// savings returns a path, and any flags that it needs, for each way in which people save the rows.
func (c cells) savings(t *testing.T) map[string][]string {
	t.Helper()
	unix := c.spelled(func(at time.Time) string { return strconv.FormatInt(at.UnixMilli(), 10) }, strings.Clone)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(unix.text("\t", "\r\n"))
	legacy, _ := charmap.Windows1252.NewEncoder().Bytes(c.spelled(inLayout("1/2/06 3:04:05 PM"), strings.Clone).text(",", "\n"))
	first := c[:len(c)/2].converted(t, "part-0.parquet")
	rest := append(cells{c[0]}, c[len(c)/2:]...).converted(t, "part-1.jsonl.gz")
	if err := os.Rename(rest, filepath.Join(filepath.Dir(first), filepath.Base(rest))); err != nil {
		t.Fatal(err)
	}
	return map[string][]string{
		"a German spreadsheet":             {scratchFile(t, "in.csv", c.german())},
		"UTF-16 with tabs and Unix times":  {scratchFile(t, "in.txt", wide)},
		"Windows-1252 with American times": {scratchFile(t, "in.csv", legacy), "--encoding", "windows-1252"},
		"a workbook":                       {c.converted(t, "in.xlsx")},
		"a folder of Parquet and JSON":     {filepath.Dir(first)},
	}
}

// faults returns damaged files, by what their error must say after the name of the file.
func (c cells) faults() map[string][]byte {
	clean, last := c.text(",", "\n"), len(c[0])-1
	at := fmt.Sprintf(", line %d", len(c)+1)
	row := func(change func([]string)) []byte {
		cells := slices.Clone(c[1])
		change(cells)
		return slices.Concat(clean, []byte(strings.Join(cells, ",")))
	}
	packed := gzipOf(clean)
	faults := map[string][]byte{
		"the file is cut off": packed[:len(packed)-10],
		at + ": the text is not UTF-8; name its character set, as in --encoding": row(func(cells []string) { cells[0] = "\xfc" }),
		"totals row": row(func(cells []string) { clear(cells); cells[0], cells[last] = "Total", c[1][last] }),
	}
	if column := slices.Index(c[0], "time"); column >= 0 {
		faults[at+`, column "time": "soon" is not a date`] = row(func(cells []string) { cells[column] = "soon" })
		faults["--date-order"] = c.spelled(inLayout("01/03/2006 15:04:05"), strings.Clone).text(",", "\n")
		faults["there is no column"] = slices.Concat([]byte("other"), clean)
	} else {
		faults[fmt.Sprintf(`%s, column %q: "lots" is not a number`, at, c[0][last-1])] = row(func(cells []string) { cells[last-1] = "lots" })
	}
	return faults
}

// commandLine returns the marked table, and a function that gives the arguments with another path for it.
func commandLine(t *testing.T, line string) (rows cells, with func(path string, flags ...string) []string) {
	t.Helper()
	args := withSamples(line)
	marked := slices.IndexFunc(args, func(word string) bool { return word[0] == '@' })
	content, err := os.ReadFile(sampleFile(args[marked][1:]))
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.FieldsSeq(string(content)) {
		rows = append(rows, strings.Split(row, ","))
	}
	if args[1] == "lift" { // The plan must have run for a week.
		rows = append(rows, []string{"007", "2024-04-28T12:00:00", "purchase", "5.25"})
	}
	return rows, func(path string, flags ...string) []string {
		return slices.Concat(args[:marked], []string{path}, args[marked+1:], flags)
	}
}

func TestEveryCommandReadsEveryWayOfSaving(t *testing.T) {
	skipUnlessSlow(t)
	for _, line := range readers {
		t.Run(line, func(t *testing.T) {
			rows, with := commandLine(t, line)
			status, want, stderr := runInProcess(t, with(scratchFile(t, "in.csv", rows.text(",", "\n")))...)
			if status != exitDone || want == "" {
				t.Fatalf("the clean file gave %d, %s", status, stderr)
			}
			for name, saving := range rows.savings(t) {
				if _, got, stderr := runInProcess(t, with(saving[0], saving[1:]...)...); got != want {
					t.Errorf("%s gave\n%.300s%s\nand the clean file\n%.300s", name, got, stderr, want)
				}
			}
		})
	}
}

func TestEveryCommandNamesTheFaultsOfAFile(t *testing.T) {
	skipUnlessSlow(t)
	for _, line := range readers {
		rows, with := commandLine(t, line)
		for want, content := range rows.faults() {
			path := scratchFile(t, "in.csv", content)
			status, _, stderr := runInProcess(t, with(path, "-o", path+".out.csv")...)
			if _, err := os.Stat(path + ".out.csv"); status != exitFailed || err == nil || !strings.Contains(stderr, path) || !strings.Contains(stderr, want) {
				t.Errorf("%s: got %d and %q, want %q", line, status, stderr, want)
			}
		}
	}
}
