package customers

import (
	"context"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
)

const (
	// gridTolerance is the gap to which weights on a grid are solved.
	gridTolerance = 1e-5
	// priorCustomers is about the most customers that a prior is fitted to. More would not change it.
	priorCustomers = 30_000
)

// evidencePass listens to the blocks, and gathers for each response the evidence of a sample of the customers.
type evidencePass struct {
	During  period
	Courses []course
	Stride  int
}

// Run implements shard.Pass.
func (p evidencePass) Run(_ context.Context, blocks []*block) ([][]evidence, error) {
	gathered, batches := make([][]evidence, len(p.Courses)), newTraceBatches(p.Courses, p.During)
	for i, block := range blocks {
		sampled := i%p.Stride == 0
		if sampled || anyListens(batches) {
			listen(block, batches, len(p.Courses))
		}
		for response := 0; sampled && response < len(gathered); response++ {
			t := tracerOf(batches, response)
			for stay := range block.Stays {
				t.trace(stay)
				gathered[response] = append(gathered[response], t.evidence)
			}
		}
	}
	return gathered, nil
}

// priorFitter fits priors on one grid, again and again.
type priorFitter struct {
	grid  *prior
	table []float64
}

// gather returns the evidence of customers under each course.
func (f *priorFitter) gather(ctx context.Context, d *design, courses []course) ([][]evidence, error) {
	gathered := make([][]evidence, len(courses))
	err := shard.Fold(ctx, d.shards, evidencePass{d.period, courses, 1 + d.customers/priorCustomers}, func(parts [][]evidence) {
		for i, part := range parts {
			gathered[i] = append(gathered[i], part...)
		}
	})
	return gathered, err
}

// solve returns the weights on the grid under which the customers' histories are likeliest.
func (f *priorFitter) solve(ctx context.Context, customers []evidence, start []float64) (mixture.Result, error) {
	bases, hazards := len(f.grid.Bases), len(f.grid.Hazards)
	if size := len(customers) * bases * hazards; len(f.table) < size {
		f.table = make([]float64, size)
	}
	table := vec.View(len(customers), bases*hazards, f.table[:len(customers)*bases*hazards])
	const customersPerShard = 1024
	err := shard.Each(ctx, shard.Ranges(len(customers), customersPerShard), func(rows shard.Range) error {
		p := newPosterior(f.grid)
		for row := rows.From; row < rows.To; row++ {
			copy(table.Row(row), p.likelihoods(&customers[row]))
		}
		return nil
	})
	if err != nil {
		return mixture.Result{}, err
	}
	dense := mixture.Dense{Rows: table.Rows, Columns: table.Cols, Values: table.Data}
	return mixture.Solve(ctx, dense, mixture.Options{Start: start, Tolerance: gridTolerance})
}
