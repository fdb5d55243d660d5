package table

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// lineStyle is a format with a line for each row.
type lineStyle struct {
	header string
	// Each column has the text that precedes its cells, and a function that appends one.
	before []string
	cells  []cellAppender
	end    string
}

type cellAppender func(line []byte, row int) []byte

// writeLines formats runs of rows in parallel, and writes them in order.
func (t *Table) writeLines(ctx context.Context, w io.Writer, style lineStyle) error {
	if _, err := io.WriteString(w, style.header); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	pass := shard.Func[shard.Range, *[]byte](func(_ context.Context, rows shard.Range) (*[]byte, error) {
		buffer := buffers.Get().(*[]byte)
		text := (*buffer)[:0]
		for row := rows.From; row < rows.To; row++ {
			for i, appendCell := range style.cells {
				text = appendCell(append(text, style.before[i]...), row)
			}
			text = append(text, style.end...)
		}
		*buffer = text
		return buffer, nil
	})
	const cellsPerShard = 1 << 15
	ranges := shard.Ranges(t.Len(), 1+cellsPerShard/(1+len(t.Columns)))
	task := progress.Start(ctx, "writing the table", len(ranges))
	err := shard.Fold(ctx, ranges, pass, func(text *[]byte) {
		if _, err := w.Write(*text); err != nil {
			stop(err)
		}
		buffers.Put(text)
		task.Advance(1)
	})
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// appender returns the column's exact cells. Each label is escaped only once, and times stand
// between the given quotation marks.
func (c *Column) appender(escape func(string) string, missing, quotes string) cellAppender {
	var appendValue cellAppender
	switch c.Type {
	case Number:
		appendValue = func(line []byte, row int) []byte {
			if math.IsInf(c.Numbers[row], 0) {
				return append(line, quotes+c.Text(row)+quotes...)
			}
			return appendNumber(line, c.Numbers[row])
		}
	case Whole:
		appendValue = func(line []byte, row int) []byte { return strconv.AppendInt(line, c.Wholes[row], 10) }
	case Time:
		layout := time.RFC3339Nano
		if c.onlyDates() {
			layout = time.DateOnly
		}
		appendValue = func(line []byte, row int) []byte {
			return append(c.time(row).AppendFormat(append(line, quotes...), layout), quotes...)
		}
	default:
		// Labels that lie end to end mostly stay in the cache.
		var escaped []byte
		starts := make([]int, len(c.Labels)+1)
		for i, label := range c.Labels {
			escaped = append(escaped, escape(label)...)
			starts[i+1] = len(escaped)
		}
		appendValue = func(line []byte, row int) []byte {
			code := c.Codes[row]
			return append(line, escaped[starts[code]:starts[code+1]]...)
		}
	}
	return func(line []byte, row int) []byte {
		if c.Missing(row) {
			return append(line, missing...)
		}
		return appendValue(line, row)
	}
}

// onlyDates reports whether every time is midnight on the column's clock.
func (c *Column) onlyDates() bool {
	for row, micros := range c.Times {
		if micros == NoTime {
			continue
		}
		if hour, minute, second := c.time(row).Clock(); hour+minute+second != 0 || micros%microsPerSecond != 0 {
			return false
		}
	}
	return true
}

const formulaGuard = '\''

var signedNumber = regexp.MustCompile(`^[-+]\d+(\.\d+)?$`)

// needsGuard reports whether a spreadsheet would run the text as a formula. It looks past earlier
// guards, so that adding one can always be undone.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "' ")
	return text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 && !signedNumber.MatchString(text)
}

func (t *Table) delimitedStyle(separator byte, guarded bool) lineStyle {
	escape := func(text string) string {
		if guarded && needsGuard(text) {
			text = string(formulaGuard) + text
		}
		// Any usual separator is quoted, since a spreadsheet may split on another than ours.
		if strings.ContainsAny(text, "\",;\t\r\n") || strings.TrimSpace(text) != text {
			return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		return text
	}
	style := lineStyle{end: "\n"}
	var header strings.Builder
	before := ""
	for i := range t.Columns {
		header.WriteString(before + escape(t.Columns[i].Name))
		style.before = append(style.before, before)
		style.cells = append(style.cells, t.Columns[i].appender(escape, "", ""))
		before = string(rune(separator))
	}
	style.header = header.String() + style.end
	return style
}

func (t *Table) jsonStyle() lineStyle {
	escape := func(text string) string {
		quoted, _ := json.Marshal(text) // Strings always encode.
		return string(quoted)
	}
	style := lineStyle{end: "}\n"}
	before := "{"
	for i := range t.Columns {
		style.before = append(style.before, before+escape(t.Columns[i].Name)+":")
		style.cells = append(style.cells, t.Columns[i].appender(escape, "null", `"`))
		before = ","
	}
	return style
}
