package table

import (
	"cmp"
	"slices"
)

// origins say where each row was read, once rows have been moved.
type origins struct {
	files []string
	// places hold an index into files above lineBits, and the line below.
	places []int64
}

const lineBits = 40

// findOrigins returns the origins of a table that was read, or nil.
func (t *Table) findOrigins() *origins {
	if t.origins != nil || t.lines == nil {
		return t.origins
	}
	o := &origins{places: make([]int64, t.Len())}
	for i, jump := range t.lines {
		if file := cmp.Or(jump.file, t.Source); i == 0 || file != o.files[len(o.files)-1] {
			o.files = append(o.files, file)
		}
		end := t.Len()
		if i+1 < len(t.lines) {
			end = t.lines[i+1].row
		}
		for row := jump.row; row < end; row++ {
			o.places[row] = int64(len(o.files)-1)<<lineBits + int64(jump.line+row-jump.row)
		}
	}
	return o
}

func pick[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// picker makes columns of some rows of another, each with only the labels that it needs.
type picker struct {
	*Column
	// codeOf holds the new code of each label, plus one. It is all zero between uses.
	codeOf []int32
}

func (p *picker) pick(rows []int32) Column {
	c := Column{Name: p.Name, Type: p.Type, Location: p.Location}
	c.Codes, c.Numbers, c.Wholes, c.Times = pick(p.Codes, rows), pick(p.Numbers, rows), pick(p.Wholes, rows), pick(p.Times, rows)
	if p.codeOf == nil {
		p.codeOf = make([]int32, len(p.Labels))
	}
	var used []int32
	for i, code := range c.Codes {
		if code == NoCode {
			continue
		}
		if p.codeOf[code] == 0 {
			used = append(used, code)
			p.codeOf[code] = int32(len(used))
		}
		c.Codes[i] = p.codeOf[code] - 1
	}
	for _, code := range used {
		p.codeOf[code] = 0
	}
	c.Labels = pick(p.Labels, used)
	return c
}

// concat returns the rows of tables, one after another, with the columns of shape. A column that a
// table lacks is empty there.
func concat(shape *Table, tables []*Table) *Table {
	whole, rows := &Table{Source: shape.Source, Columns: make([]Column, len(shape.Columns))}, 0
	for _, t := range tables {
		rows += t.Len()
	}
	for i, c := range shape.Columns {
		whole.Columns[i] = Column{Name: c.Name, Type: c.Type, Location: c.Location}
		codeOf := map[string]int32{}
		for _, t := range tables {
			more := t.Column(c.Name)
			if more == nil {
				more = emptyColumn(c.Type, t.Len())
			}
			whole.Columns[i].append(more, codeOf, rows)
		}
	}
	if len(tables) > 0 && tables[0].origins != nil {
		whole.origins = &origins{places: make([]int64, 0, rows)}
		for _, t := range tables {
			for _, place := range t.origins.places {
				whole.origins.places = append(whole.origins.places, place+int64(len(whole.origins.files))<<lineBits)
			}
			whole.origins.files = append(whole.origins.files, t.origins.files...)
		}
	}
	return whole
}

func emptyColumn(of Type, rows int) *Column {
	switch of {
	case Number:
		return &Column{Numbers: slices.Repeat([]float64{missingNumber}, rows)}
	case Whole:
		return &Column{Wholes: slices.Repeat([]int64{NoWhole}, rows)}
	case Time:
		return &Column{Times: slices.Repeat([]int64{NoTime}, rows)}
	default:
		return &Column{Codes: slices.Repeat([]int32{NoCode}, rows)}
	}
}

// append adds rows to a column that will have so many in the end. codeOf indexes its labels.
func (c *Column) append(more *Column, codeOf map[string]int32, rows int) {
	c.Numbers, c.Wholes, c.Times = extend(c.Numbers, more.Numbers, rows), extend(c.Wholes, more.Wholes, rows), extend(c.Times, more.Times, rows)
	recoded := make([]int32, len(more.Labels))
	for code, label := range more.Labels {
		known, found := codeOf[label]
		if !found {
			known, c.Labels = int32(len(c.Labels)), append(c.Labels, label)
			codeOf[label] = known
		}
		recoded[code] = known
	}
	first := len(c.Codes)
	c.Codes = extend(c.Codes, more.Codes, rows)
	for i, code := range more.Codes {
		if code != NoCode {
			c.Codes[first+i] = recoded[code]
		}
	}
}
