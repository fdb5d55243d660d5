package points

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Prediction describes one column of a conditional density, for each row of a table.
type Prediction struct {
	Column    string
	Means     []float64
	Quantiles [][]float64 // for each level, a value for each row
}

var errUnconditional = errors.New("this density has no given columns")

// Predict returns the mean and quantiles of each column of a conditional density, given each row.
// A missing given cell is integrated out. The levels lie between 0 and 1.
func (d *Density) Predict(ctx context.Context, data Data, levels ...float64) ([]Prediction, error) {
	b := d.stored
	for _, level := range levels {
		if !(level > 0 && level < 1) {
			return nil, fmt.Errorf("the quantile %g must lie between 0 and 1", level)
		}
	}
	var predictions []Prediction
	for _, c := range b.Columns[b.Given:] {
		p := Prediction{Column: c.Name, Means: make([]float64, data.Rows())}
		for range levels {
			p.Quantiles = append(p.Quantiles, make([]float64, data.Rows()))
		}
		predictions = append(predictions, p)
	}
	return predictions, d.eachGiven(ctx, data, "predicting", func(c *conditioner, row int, known, chances []float64) {
		for j, outcome := range c.outcomes(known, chances) {
			target, quantile := b.Columns[b.Given+j], outcome.quantiles()
			predictions[j].Means[row] = target.unscaled(outcome.mean())
			for l, level := range levels {
				predictions[j].Quantiles[l][row] = target.unscaled(quantile(level))
			}
		}
	})
}

// eachGiven calls visit, in parallel, with the known given values of each row and the chances of
// the components.
func (d *Density) eachGiven(ctx context.Context, data Data, task string, visit func(c *conditioner, row int, known, chances []float64)) error {
	b := d.stored
	if b.Given == 0 {
		return errUnconditional
	}
	sources, err := data.locate(b.Columns[:b.Given], b.Given)
	if err != nil {
		return err
	}
	return view{data, sources, b.Columns[:b.Given]}.eachBatch(ctx, task, func(observed []int) func(batch) {
		c := d.conditioners.get(observed, func() *conditioner { return b.conditioner(observed) })
		return func(rows batch) {
			c.eachRow(rows.points, func(i int, chances []float64) { visit(c, rows.rows[i], rows.points.Row(i), chances) })
		}
	})
}

// MaxSampleValues bounds the rows times the columns of a sample.
const MaxSampleValues = 500_000_000

// Sample draws rows from a density without given columns. Columns that were constant come last.
func (d *Density) Sample(ctx context.Context, rows int, seed uint64) (Data, error) {
	b := d.stored
	if b.Given > 0 {
		return Data{}, fmt.Errorf("this density is conditional, so it needs rows with %s", someNames(b.Summary.Given))
	}
	drawn, err := b.newDraws(rows)
	if err != nil {
		return Data{}, err
	}
	c := b.conditioner(nil)
	return drawn, shard.Each(ctx, shard.Ranges(rows, 4096), func(part shard.Range) error {
		c.eachRow(vec.NewMatrix(part.To-part.From, 0), func(i int, chances []float64) {
			b.drawRow(drawn, part.From+i, seed, c, nil, chances)
		})
		return nil
	})
}

// SampleGiven makes some draws from a conditional density for each row of the data, one row's draws
// after another's. The result has only the columns that are not given.
func (d *Density) SampleGiven(ctx context.Context, data Data, draws int, seed uint64) (Data, error) {
	b := d.stored
	drawn, err := b.newDraws(min(draws, MaxSampleValues+1) * data.Rows())
	if err != nil {
		return Data{}, err
	}
	err = d.eachGiven(ctx, data, "sampling", func(c *conditioner, row int, known, chances []float64) {
		for draw := 0; draw < draws && ctx.Err() == nil; draw++ {
			b.drawRow(drawn, row*draws+draw, seed, c, known, chances)
		}
	})
	return drawn, cmp.Or(err, ctx.Err())
}

// newDraws returns a table with only the constant columns filled in.
func (b blend) newDraws(rows int) (Data, error) {
	names, row := columnNames(b.Columns[b.Given:]), make([]float64, len(b.Columns)-b.Given)
	for _, c := range b.Constants {
		names, row = append(names, c.Name), append(row, c.Value)
	}
	if most := MaxSampleValues / len(names); rows < 1 || rows > most {
		return Data{}, fmt.Errorf("a sample of this density has from 1 to %d rows, not %d", most, rows)
	}
	return Data{names, slices.Repeat(row, rows)}, nil
}

// drawRow gives each row its own random numbers, so that threads do not matter.
func (b blend) drawRow(drawn Data, row int, seed uint64, c *conditioner, known, chances []float64) {
	targets := b.Columns[b.Given:]
	point := make([]float64, len(known)+len(targets))
	c.draw(point, known, chances, rand.New(rand.NewPCG(scramble(seed), scramble(uint64(row)))))
	for j, target := range targets {
		drawn.Row(row)[j] = target.unscaled(point[len(known)+j])
	}
}
