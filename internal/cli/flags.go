package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/table"
)

// flagGroups are the shared flags that a command has. All have --quiet.
type flagGroups uint

const (
	// readsTables adds --columns, --encoding, --timezone, --date-order, --decimal and --sheet.
	readsTables flagGroups = 1 << iota
	// readsEvents adds those, and --events, which stands for the argument EVENTS.
	readsEvents
	// writesTable adds -o for the result's table.
	writesTable
	// writesModel adds a required -o for the result's model. Its table goes to the standard output.
	writesModel
	printsJSON
	writesReport
	usesSeed
	usesThreads
	// scales adds --memory and --work-dir, and lets large data go to disk.
	scales
	// distributes adds those and --temporal, for a command whose work goes through compute.
	distributes
	// joinsSite adds --temporal and --work-dir alone, and usesMemory adds --memory alone.
	joinsSite
	usesMemory
)

func (g flagGroups) has(groups flagGroups) bool { return g&groups != 0 }

const defaultSeed = 1

func (j *job) addFlags() {
	flags := j.command.Flags()
	if j.groups.has(readsTables | readsEvents) {
		j.addReadingFlags(flags)
	}
	if j.groups.has(readsEvents) {
		flags.Func("events", "read `KIND=FILE`, an export of one kind of event, in place of EVENTS (repeatable)", j.addExport)
	}
	if j.groups.has(writesTable) {
		flags.StringVarP(&j.output, "output", "o", "", "write the table to `FILE`: .csv, .tsv, .jsonl, .parquet or .xlsx, and .gz after any")
	}
	if j.groups.has(writesModel) {
		flags.StringVarP(&j.output, "output", "o", "", "write the model to `FILE` (required)")
	}
	if j.groups.has(printsJSON) {
		flags.BoolVar(&j.json, "json", false, "print the summary as one JSON object")
	}
	if j.groups.has(writesReport) {
		flags.StringVar(&j.report, "report", "", "write a self-contained page to `FILE.html`")
	}
	if j.seed = defaultSeed; j.groups.has(usesSeed) {
		flags.Uint64Var(&j.seed, "seed", defaultSeed, "start the random numbers from `N`")
	}
	if j.groups.has(usesThreads) {
		flags.Func("threads", "use `N` threads, which never changes the result (default: all cores)", j.setThreads)
	}
	j.addScaleFlags(flags)
	flags.BoolVarP(&j.quiet, "quiet", "q", false, "show no progress and no notes")
}

func (j *job) addReadingFlags(flags *pflag.FlagSet) {
	flags.Func("columns", "find columns under other headers, as `NAME=HEADER,...`", j.mapColumns)
	flags.Func("encoding", "read text in the character set `NAME`, such as windows-1252 (default: UTF-8)", func(name string) error {
		if _, err := htmlindex.Get(name); err != nil {
			return errors.New("use a name such as windows-1252, shift_jis or utf-16le")
		}
		j.reading.Encoding = name
		return nil
	})
	flags.Func("timezone", "the `ZONE` of days, and of times without an offset, such as Europe/Paris (default: UTC)", func(name string) (err error) {
		if j.reading.Location, err = time.LoadLocation(name); err != nil || name == "Local" {
			return errors.New("use a name such as UTC, Europe/Paris or America/New_York")
		}
		return nil
	})
	flags.Func("date-order", "the `ORDER` of dates such as 01/02/2024: dmy, mdy or ymd", oneOf(&j.reading.DateOrder,
		map[string]table.DateOrder{"dmy": table.DayFirst, "mdy": table.MonthFirst, "ymd": table.YearFirst}))
	flags.Func("decimal", "the decimal `MARK` of numbers such as 1,234: point or comma", oneOf(&j.reading.Decimal,
		map[string]byte{"point": '.', "comma": ',', ".": '.', ",": ','}))
	flags.StringVar(&j.reading.Sheet, "sheet", "", "read the sheet `NAME` of a workbook")
}

// oneOf returns the setter, for FlagSet.Func, of a flag with a few named values.
func oneOf[T any](target *T, choices map[string]T) func(string) error {
	return func(name string) error {
		value, known := choices[strings.ToLower(name)]
		if !known {
			return fmt.Errorf("use one of %q", slices.Sorted(maps.Keys(choices)))
		}
		*target = value
		return nil
	}
}

// mapColumns splits only at commas that a name and "=" follow, since headers may contain commas.
func (j *job) mapColumns(list string) error {
	if j.reading.Columns == nil {
		j.reading.Columns = map[string]string{}
	}
	last := ""
	for part := range strings.SplitSeq(list, ",") {
		name, header, isPair := strings.Cut(part, "=")
		switch {
		case isPair && name != "" && header != "":
			last = strings.ToLower(strings.TrimSpace(name))
			j.reading.Columns[last] = header
		case !isPair && last != "":
			j.reading.Columns[last] += "," + part
		default:
			return errors.New("write it like user=customer_id,time=ordered_at")
		}
	}
	return nil
}

func (j *job) addExport(pair string) error {
	kind, path, _ := strings.Cut(pair, "=")
	if kind == "" || path == "" {
		return errors.New("write it like purchase=orders.csv")
	}
	j.exports = append(j.exports, events.Source{Path: path, Kind: kind})
	return nil
}

func (j *job) setThreads(text string) (err error) {
	const most = 1024
	if j.threads, err = strconv.Atoi(text); err != nil || j.threads < 1 || j.threads > most {
		return fmt.Errorf("use a whole number from 1 to %d", most)
	}
	return nil
}
