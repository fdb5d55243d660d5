package customers

// tally sums one customer's paths by response and step, touching only the cells that have events.
// Each response has one more cell, for the whole period.
type tally struct {
	steps   int
	step    float64 // days
	cells   []tallyCell
	touched []int
}

type tallyCell struct{ onPath, count, squares, amount float64 }

func newTally(responses, steps int, step float64) *tally {
	return &tally{steps: steps, step: step, cells: make([]tallyCell, responses*(steps+1))}
}

func (t *tally) cellsOf(o occasion) [2]int {
	first := o.response * (t.steps + 1)
	return [2]int{first + min(int(o.at/t.step), t.steps-1), first + t.steps}
}

func (t *tally) addPath(path []occasion) {
	for _, o := range path {
		for _, index := range t.cellsOf(o) {
			cell, rows := &t.cells[index], float64(o.rows)
			if cell.count == 0 {
				t.touched = append(t.touched, index)
			}
			cell.squares += rows * (2*cell.onPath + rows)
			cell.onPath, cell.count, cell.amount = cell.onPath+rows, cell.count+rows, cell.amount+o.amount
		}
	}
	for _, o := range path {
		for _, index := range t.cellsOf(o) {
			t.cells[index].onPath = 0
		}
	}
}

// finishCustomer adds the means and variances over paths to the totals, if there are any, and starts afresh.
func (t *tally) finishCustomer(into []totals, paths int) {
	for _, index := range t.touched {
		cell, n := t.cells[index], float64(paths)
		if t.cells[index] = (tallyCell{}); into == nil {
			continue
		}
		sum, step, variance := &into[index/(t.steps+1)], index%(t.steps+1), (cell.squares-cell.count*cell.count/n)/(n-1)
		if step == t.steps {
			sum.Variance += variance
			continue
		}
		sum.Counts[step] += cell.count / n
		sum.Variances[step] += variance
		sum.Amounts[step] += cell.amount / n
	}
	t.touched = t.touched[:0]
}
