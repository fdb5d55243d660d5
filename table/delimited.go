package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

func (r *reader) readDelimited(ctx context.Context, stream *blockStream, head []byte) error {
	r.separator = r.findSeparator(head)
	sample, splitErr := sampleText(head, r.separator)
	if len(sample) == 0 && splitErr != nil {
		return splitErr
	}
	shape, err := r.useHeader(sample)
	if err != nil {
		return err
	}
	if err := r.join(); err != nil {
		return err
	}
	stream.rowsEnd = func(text []byte) int { return rowsEnd(text, r.separator) }
	return r.parseBlocks(ctx, stream, func(b block, rows *batch) error {
		for s := (splitter{text: b.text, line: b.line, separator: r.separator}); len(s.text) > 0; {
			row, err := s.next()
			if err == nil && row.line >= shape.firstLine {
				err = r.addDelimited(rows, row, shape)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *reader) addDelimited(b *batch, row record, shape shape) error {
	if len(row.cells) > shape.width && !isBlank(row.cells[shape.width:]) {
		return &Error{
			Line: row.line, Problem: fmt.Sprintf("the row has %d cells, but the table has %d columns", len(row.cells), shape.width),
			Mend: "put quotation marks around cells that contain the separator",
		}
	}
	if len(row.cells) < shape.named && !isBlank(row.cells) {
		b.shortRows++
		b.firstShort.offer(r, nil, row.line)
	}
	return b.addRow(row)
}

// sampleText returns the first rows, up to any fault in their quoting.
func sampleText(head []byte, separator byte) (sample []record, err error) {
	for s := (splitter{text: head, line: 1, separator: separator}); len(s.text) > 0 && len(sample) < sampleRows; {
		row, err := s.next()
		if err != nil {
			return sample, err
		}
		if hint := row.line == 1 && bytes.HasPrefix(head, []byte("sep=")); !hint && !isBlank(row.cells) {
			sample = append(sample, record{cells: slices.Clone(row.cells), line: row.line})
		}
	}
	return sample, nil
}

// findSeparator prefers the separator under which a row names the most fields, and then the one
// that splits the most rows into equally many cells. Commas lose ties, as they may be decimal marks.
func (r *reader) findSeparator(head []byte) byte {
	best, bestScore := byte(','), []int{0, 0}
	for _, separator := range []byte("\t;|,") {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		sample, _ := sampleText(head, separator) // A wrong separator may well break the quoting.
		_, matches := r.bestNamedRow(sample)
		if score := []int{matches, evenRows(sample)}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = separator, score
		}
	}
	if r.headerOptional {
		// numpy.savetxt puts spaces between numbers.
		if sample, _ := sampleText(head, ' '); 2*bestScore[1] < evenRows(sample) && countCells(sample[len(sample)-1].cells).words == 0 {
			return ' '
		}
	}
	return best
}

// evenRows counts the rows of the most common width above 1, if they are at least a third of all.
func evenRows(sample []record) (most int) {
	counts := map[int]int{}
	for _, row := range sample {
		if width := len(row.cells); width > 1 {
			counts[width]++
			most = max(most, counts[width])
		}
	}
	if 3*most < len(sample) {
		return 0
	}
	return most
}
