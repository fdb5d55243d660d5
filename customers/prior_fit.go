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
	// roughGridTolerance serves while settings are compared.
	roughGridTolerance = 1e-3
	// priorCustomers is about the most customers that a prior is fitted to. More would not change it.
	priorCustomers = 30_000
)

// evidencePass gathers for each response the evidence of a sample of the customers.
type evidencePass struct {
	During  period
	Courses []course
	Stride  int
}

// Run implements shard.Pass.
func (p evidencePass) Run(_ context.Context, blocks []*block) ([][]evidence, error) {
	gathered, batches := make([][]evidence, len(p.Courses)), newTraceBatches(p.Courses, p.During)
	defer release(batches...)
	for response := range gathered {
		gathered[response] = make([]evidence, 0, countStays(blocks, p.Stride))
	}
	for i := 0; i < len(blocks); i += p.Stride {
		block := blocks[i]
		for _, batch := range batches {
			batch.load(block)
		}
		for response := range gathered {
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
	gap   float64
	table []float64
}

// gather returns the evidence of customers under each course, shard by shard.
func (f *priorFitter) gather(ctx context.Context, d *design, courses []course) ([][][]evidence, error) {
	if err := d.listen(ctx, courses); err != nil {
		return nil, err
	}
	gathered := make([][][]evidence, len(courses))
	// Skipping whole shards saves reading them, and so many still spread over all the ids.
	const leastShards = 64
	stride := 1 + d.customers/priorCustomers
	skip := max(1, min(stride, d.shards.Len()/leastShards))
	err := shard.Fold(ctx, shard.Every(d.shards, skip), evidencePass{d.period, courses, (stride + skip - 1) / skip}, func(parts [][]evidence) {
		for i, part := range parts {
			gathered[i] = append(gathered[i], part)
		}
	})
	return gathered, err
}

// solve returns the weights on the grid under which the customers' histories are likeliest.
func (f *priorFitter) solve(ctx context.Context, parts [][]evidence, start []float64) (mixture.Result, error) {
	firstRows, columns := make([]int, len(parts)+1), len(f.grid.Bases)*len(f.grid.Hazards)
	for i, part := range parts {
		firstRows[i+1] = firstRows[i] + len(part)
	}
	if size := firstRows[len(parts)] * columns; len(f.table) < size {
		f.table = make([]float64, size)
	}
	table := vec.View(firstRows[len(parts)], columns, f.table)
	err := shard.Each(ctx, shard.Ranges(len(parts), 1), func(at shard.Range) error {
		p, customers := newPosterior(f.grid), parts[at.From]
		for i := range customers {
			copy(table.Row(firstRows[at.From]+i), p.likelihoods(&customers[i]))
		}
		return nil
	})
	if err != nil {
		return mixture.Result{}, err
	}
	dense := mixture.Dense{Rows: table.Rows, Columns: table.Cols, Values: table.Data}
	return mixture.Solve(ctx, dense, mixture.Options{Start: start, Tolerance: f.gap})
}
