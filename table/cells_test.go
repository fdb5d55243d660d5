package table_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/table"
)

// readCells reads cells, given between bars, as one column of a file with semicolons.
func readCells(tb testing.TB, cells string, kind table.Type, options table.Options) (*table.Column, error) {
	tb.Helper()
	text := "row;cell\nr;" + strings.ReplaceAll(cells, "|", "\nr;")
	got, err := read(tb, text, table.Schema{Fields: []table.Field{{Name: "cell", Type: kind, AllowEmpty: true}}}, options)
	if err != nil {
		return nil, err
	}
	return got.Column("cell"), nil
}

// checkCells wants the values between bars or, after "!", a part of the error.
func checkCells(t *testing.T, kind table.Type, options table.Options, cases map[string]string) {
	t.Helper()
	for cells, want := range cases {
		column, err := readCells(t, cells, kind, options)
		if part, fails := strings.CutPrefix(want, "!"); fails || err != nil {
			if !fails || err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%s: got error %v, want %s", cells, err, want)
			}
			continue
		}
		values := make([]string, column.Len())
		for row := range values {
			values[row] = column.Text(row)
		}
		if got := strings.Join(values, "|"); got != want {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	checkCells(t, table.Number, table.Options{}, map[string]string{
		"1|-2.5|+.5|1e-300|NA|null|#N/A":       "1|-2.5|0.5|1e-300|||",
		"1,234|12.5|1,234,567|12,34,567":       "1234|12.5|1234567|1234567",
		"1.234|1,5|1 234,5|1\u202f000|1,5E+3":  "1234|1.5|1234.5|1000|1500",
		"1,234|0,125":                          "1.234|0.125",
		"(1,234.50)|$5|-$5|$-5|5-|−5|１２|$(.5)": "-1234.5|5|-5|-5|-5|-5|12|-0.5",
		"CHF 1'234.50|2 CHF":                   "1234.5|2",
		"R$ 1.234,00":                          "1234",
		"Rs.500":                               "500",
		"1,234|5":                              "!--decimal point or --decimal comma",
		"1.234|5":                              "!--decimal",
		"1.5|2,5":                              `!line 3, column "cell": "2,5" has another decimal mark than "1.5" on line 2`,
		"$1|€2":                                "!another currency",
	})
	for _, bad := range []string{"1.2.3", "1,23,4", "12 34", "5%", "5k", "0x10", "1_0", "--5", "(5", "#DIV/0!", "1e999", "2024-01-01", "all 5", "."} {
		checkCells(t, table.Number, table.Options{}, map[string]string{bad: "!is not a number"})
	}
	checkCells(t, table.Number, table.Options{Decimal: ','}, map[string]string{"1.234|1,234": "1234|1.234", "1.5": "!does not have a decimal comma"})
	checkCells(t, table.Number, table.Options{Decimal: '.'}, map[string]string{"1.234|1,234": "1.234|1234", "1,5": "!does not have a decimal point"})
	checkCells(t, table.Whole, table.Options{}, map[string]string{"1|2.0|NA": "1|2|", "1|2.5": "!line 3"})
}

func TestTimes(t *testing.T) {
	for _, cell := range []string{
		"2024-12-31T17:07:00Z", "2024-12-31 17:07:00", "2024-12-31 17:07", "2024/12/31 17:07:00.000", "2024-12-31T18:07:00+01:00",
		"2024-12-31 12:07:00-05", "2024-12-31 22:37:00 +0530", "2024-12-31 17:07:00 UTC", "31/12/2024 17:07", "12/31/24 5:07 PM",
		"12/31/2024, 5:07:00\u202fpm", "31.12.2024 17.07", "31-Dec-2024 17:07", "31DEC24 17:07", "December 31st, 2024 at 5:07 p.m.",
		"Tue, 31 Dec 2024 17:07:00 GMT", "20241231T170700Z", "20241231170700", "202412311707", "45657.71319", "45657,7131944444",
		"1735664820", "1735664820.0", "1735664820000", "1735664820000000", "1735664820000000000",
	} {
		checkCells(t, table.Time, table.Options{Location: time.UTC}, map[string]string{cell: "2024-12-31T17:07:00Z"})
	}
	checkCells(t, table.Time, table.Options{}, map[string]string{
		"20241231|NaT":                     "2024-12-31T00:00:00Z|",
		"01/02/2024|NA|13/02/2024":         "2024-02-01T00:00:00Z||2024-02-13T00:00:00Z",
		"1/2/69 12:00 AM|2/13/68 12:00 PM": "1969-01-02T00:00:00Z|2068-02-13T12:00:00Z",
		"2024-02-29T00:00:00.123456789":    "2024-02-29T00:00:00.123456Z",
		"01/01/2024":                       "2024-01-01T00:00:00Z",
		"01/01/2024|01/02/2024":            "!line 3, column \"cell\": the date may be 1 February 2024 or 2 January 2024, and no other in the column tells which; set --date-order dmy",
		"24-12-31":                         "!--date-order ymd",
		"13/01/2024|01/13/2024":            "!another order of day and month",
		"2024-01-01|45657":                 "!another date layout",
		"1735664820|1735664820000":         "!another date layout",
		"2023-02-29 00:00:00":              "!not a day of the calendar",
		"31/31/2024":                       "!not a day of the calendar",
		"9999-12-31":                       "!outside the years",
		"1/1/1900":                         "!outside the years",
		"2024":                             "!no Unix time",
		"2024-01-01 25:00":                 "!is not a date",
		"2024-01-01 10:00 EST":             "!is not a date",
		"1.73566E+12":                      "!is not a date",
		"10:30":                            "!is not a date",
	})
	checkCells(t, table.Time, table.Options{DateOrder: table.MonthFirst}, map[string]string{"01/02/2024": "2024-01-02T00:00:00Z", "13/02/2024": "!change --date-order"})
	checkCells(t, table.Time, table.Options{DateOrder: table.YearFirst}, map[string]string{"24/12/31": "2024-12-31T00:00:00Z"})
}

func zone(tb testing.TB, name string) *time.Location {
	tb.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		tb.Fatal(err)
	}
	return location
}

func TestDaylightSaving(t *testing.T) {
	checkCells(t, table.Time, table.Options{Location: zone(t, "America/New_York")}, map[string]string{
		"2024-03-10 01:59|2024-03-10 02:30|2024-03-10 03:00":  "2024-03-10T01:59:00-05:00|2024-03-10T03:30:00-04:00|2024-03-10T03:00:00-04:00",
		"2024-11-03 01:30|2024-11-03 02:00|2024-07-01 12:00Z": "2024-11-03T01:30:00-04:00|2024-11-03T02:00:00-05:00|2024-07-01T08:00:00-04:00",
	})
	checkCells(t, table.Time, table.Options{Location: zone(t, "Europe/Berlin")}, map[string]string{"2024-10-27 02:30": "2024-10-27T02:30:00+02:00"})
	checkCells(t, table.Time, table.Options{Location: zone(t, "America/Sao_Paulo")}, map[string]string{"2018-11-04": "2018-11-04T01:00:00-02:00"})
}

func TestLocalTimesComeBackOnTheirClock(t *testing.T) {
	for _, name := range []string{"UTC", "Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Tokyo"} {
		location := zone(t, name)
		var readings []string
		var instants []time.Time
		for at := time.Date(2023, 1, 1, 0, 0, 0, 0, location); at.Year() < 2026; at = at.Add(97 * time.Minute) {
			readings, instants = append(readings, at.Format(time.DateTime)), append(instants, at)
		}
		column, err := readCells(t, strings.Join(readings, "|"), table.Time, table.Options{Location: location})
		if err != nil {
			t.Fatal(err)
		}
		for row, micros := range column.Times {
			if got := time.UnixMicro(micros).In(location); got.Format(time.DateTime) != readings[row] || got.After(instants[row]) {
				t.Fatalf("%s: got %v for %v", name, got, instants[row])
			}
		}
	}
}

func TestDecimalsAreRoundedCorrectly(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		cell := rapid.StringMatching(`-?[0-9]{1,12}\.[0-9]{4,12}`).Draw(r, "cell")
		want, _ := strconv.ParseFloat(cell, 64)
		for _, written := range []string{cell, strings.Replace(cell, ".", ",", 1), cell + " €"} {
			if column, err := readCells(t, written, table.Number, table.Options{}); err != nil || column.Numbers[0] != want {
				r.Fatalf("%s: got %v, %v", written, column, err)
			}
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"12.5", "(1,234.50)", "1 234,5- €", "1e-7", "CHF 1'000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		column, err := readCells(t, cell, table.Number, table.Options{Decimal: '.'})
		want, plainErr := strconv.ParseFloat(cell, 64)
		if plainErr != nil || strings.ContainsAny(cell, "xX_") || math.IsNaN(want) || math.IsInf(want, 0) {
			return
		}
		if err != nil || column.Numbers[0] != want {
			t.Errorf("got %v, %v, want %v", column, err, want)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2024-12-31T17:07:00Z", "2024-12-31T17:07:00.5+01:00", "12/31/24 5:07 PM", "Tue, 31 Dec 2024", "45657.5", "1735664820"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		got, err := table.ParseTime(cell, table.Options{})
		if err != nil {
			return
		}
		// An offset may carry a time just past the limits.
		if got.Year() < table.MinYear-1 || got.Year() > table.MaxYear+1 {
			t.Errorf("got %v", got)
		}
		if want, err := time.Parse(time.RFC3339Nano, cell); err == nil && !got.Equal(want.Truncate(time.Microsecond)) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
