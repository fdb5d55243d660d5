package lp

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
)

// WriteMPS writes the program in free MPS format, with every digit. Rows are named R0, R1 and so on,
// and columns C0, C1.
func (p *Program) WriteMPS(w io.Writer) error {
	out := bufio.NewWriter(w) // keeps the first error for Flush
	fmt.Fprint(out, "NAME habitcast\nOBJSENSE\n MAX\nROWS\n N GAIN\n")
	for i, r := range p.rows {
		fmt.Fprintf(out, " %c R%d\n", r.sense, i)
	}
	fmt.Fprintln(out, "COLUMNS")
	flowOf := make([]*flow, len(p.columns))
	for i, f := range p.flows {
		for j := range f.Rows {
			flowOf[f.firstColumn+j] = &p.flows[i]
		}
	}
	for j, c := range p.columns {
		name := "C" + strconv.Itoa(j)
		fmt.Fprintf(out, " %s GAIN %v\n", name, c.gain)
		for _, e := range p.entriesOf(c) {
			writeValue(out, name, e.Row, e.Value)
		}
		if f := flowOf[j]; f != nil {
			for i, value := range f.Row(j - f.firstColumn) {
				writeValue(out, name, f.firstRow+i, value)
			}
		}
	}
	fmt.Fprintln(out, "RHS")
	for i, r := range p.rows {
		writeValue(out, "BOUND", i, r.bound)
	}
	fmt.Fprintln(out, "ENDATA")
	return out.Flush()
}

func writeValue(out io.Writer, name string, row int, value float64) {
	if value != 0 {
		fmt.Fprintf(out, " %s R%d %v\n", name, row, value)
	}
}
