package points

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// locate checks the data and finds a model's columns in it. The first few are required; others
// that are absent get the index -1.
func (d Data) locate(columns []column, required int) ([]int, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	sources := make([]int, len(columns))
	for j, c := range columns {
		if sources[j] = d.find(c.Name); sources[j] < 0 && j < required {
			return nil, fmt.Errorf("the model needs the column %q; the numeric columns are %s", c.Name, someNames(d.Names))
		}
	}
	return sources, nil
}

// view reads a table in the columns of a model.
type view struct {
	data    Data
	sources []int // of the columns in the data, or -1
	columns []column
}

// batch is rows that have the same cells, scaled.
type batch struct {
	rows   []int
	points vec.Matrix
}

// eachBatch works on all rows in parallel. For each set of columns that some rows have, it calls
// prepare once, and then what that returns on batches of those rows.
func (v view) eachBatch(ctx context.Context, name string, prepare func(observed []int) func(batch)) error {
	const batchValues = 1 << 13
	type job struct {
		pattern
		work func() func(batch)
	}
	var jobs shard.Slice[*job]
	for _, p := range v.patterns() {
		work := sync.OnceValue(func() func(batch) { return prepare(p.observed) })
		for _, part := range shard.Ranges(len(p.rows), max(64, min(batchValues/len(v.columns), 512))) {
			jobs = append(jobs, &job{pattern{p.observed, p.rows[part.From:part.To]}, work})
		}
	}
	task := progress.Start(ctx, name, v.data.Rows())
	pass := shard.Func[*job, int](func(_ context.Context, j *job) (int, error) {
		b := batch{j.rows, vec.NewMatrix(len(j.rows), len(j.observed))}
		sources, columns := pick(v.sources, j.observed), pick(v.columns, j.observed)
		for i, row := range j.rows {
			scaleRow(b.points.Row(i), v.data.Row(row), sources, columns)
		}
		j.work()(b)
		j.work = nil // frees what was prepared, once its last batch is done
		return len(j.rows), nil
	})
	return shard.Fold(ctx, jobs, pass, task.Advance)
}

// pattern is the rows that have just the observed columns.
type pattern struct{ observed, rows []int }

func (v view) patterns() []*pattern {
	var patterns []*pattern
	known := map[string]*pattern{}
	present := make([]byte, len(v.sources))
	for row := range v.data.Rows() {
		values := v.data.Row(row)
		for j, source := range v.sources {
			if present[j] = 0; source >= 0 && !math.IsNaN(values[source]) {
				present[j] = 1
			}
		}
		p := known[string(present)]
		if p == nil {
			p = new(pattern)
			for j, has := range present {
				if has == 1 {
					p.observed = append(p.observed, j)
				}
			}
			known[string(present)], patterns = p, append(patterns, p)
		}
		p.rows = append(p.rows, row)
	}
	return patterns
}
