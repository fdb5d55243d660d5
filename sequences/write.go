package sequences

import (
	"bufio"
	"cmp"
	"io"
	"strings"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// each calls do on every user in order.
func (d *Data) each(do func(user int, sequence chains.Sequence)) error {
	for index := range d.ends {
		s, err := d.shards.Load(index)
		if err != nil {
			return err
		}
		for i, sequence := range s.All() {
			do(s.First+i, sequence)
		}
	}
	return nil
}

func (d *Data) userColumn(indices []int32) table.Column {
	names := make([]string, d.Len())
	for i := range names {
		names[i] = d.User(i)
	}
	return table.Coded("user", names, indices)
}

func (d *Data) allUsers() table.Column {
	indices := make([]int32, d.Len())
	for i := range indices {
		indices[i] = int32(i)
	}
	return d.userColumn(indices)
}

// Table returns the columns user, position and event, and time if the data has times. It is nil if the
// data's work files are gone.
func (d *Data) Table() *table.Table {
	var users, positions, events []int32
	var times []int64
	err := d.each(func(user int, sequence chains.Sequence) {
		position := int32(0)
		for i, symbol := range sequence.Events {
			if symbol == chains.Break {
				continue
			}
			position++
			users, positions, events = append(users, int32(user)), append(positions, position), append(events, int32(symbol))
			if symbol == chains.Missing {
				events[len(events)-1] = table.NoCode
			}
			if sequence.Times != nil {
				times = append(times, sequence.Times[i])
			}
		}
	})
	if err != nil {
		return nil
	}
	result := table.New(d.userColumn(users), table.Wholes("position", positions), table.Coded("event", d.names, events))
	if times != nil {
		result.Columns = append(result.Columns, table.Times("time", times, nil))
	}
	return result
}

// WriteLines writes the data as a .seq file, with a line for each visit. A missing event also starts
// a new line, and spaces within an event become underscores.
func (d *Data) WriteLines(w io.Writer) error {
	names := make([]string, len(d.names))
	for i, name := range d.names {
		names[i] = strings.Join(strings.Fields(name), "_")
	}
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	err := d.each(func(_ int, sequence chains.Sequence) {
		separator := ""
		for _, symbol := range sequence.Events {
			if int(symbol) >= len(names) {
				separator = "\n"
				continue
			}
			_, _ = out.WriteString(separator)
			_, _ = out.WriteString(names[symbol])
			separator = " "
		}
		_ = out.WriteByte('\n')
	})
	return cmp.Or(err, out.Flush())
}
