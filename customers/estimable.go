package customers

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// reachPass counts, for each day, the customers whom each stimulus reached, and last those who first appeared.
type reachPass struct {
	Words  vocabulary
	During period
}

// Run implements shard.Pass.
func (p reachPass) Run(_ context.Context, histories []history) (vec.Matrix, error) {
	counts, origin := vec.NewMatrix(len(p.Words.Stimuli)+1, p.During.days()+1), p.During.origin()
	for _, h := range histories {
		var counted [MaxEventTypes]int64 // the day after the last one on which each stimulus was counted
		counts.Row(counts.Rows - 1)[min(max(0, h.Records[0].Time-origin)/day, int64(counts.Cols-1))]++
		for _, r := range h.Records {
			if d := (r.Time - origin) / day; !p.Words.isResponse(r.Kind) && r.Time >= origin && r.Time < p.During.To && counted[r.Kind] <= d {
				counts.Row(int(r.Kind) - len(p.Words.Responses))[d]++
				counted[r.Kind] = d + 1
			}
		}
	}
	return counts, nil
}

const (
	// A channel needs this share of its contacts to have a customer to compare with on their day.
	leastContrast = 0.1
	// The data must leave no more than this share of the prior's variance of a contact's effect.
	mostUnknown = 0.25
)

// findObstacles names the stimuli that the log cannot speak to.
func (c *causes) findObstacles(ctx context.Context, source shard.Source[[]history], now int64) error {
	pass := reachPass{c.Space.Words, c.past(now)}
	reach := vec.NewMatrix(len(pass.Words.Stimuli)+1, pass.During.days()+1)
	if err := shard.Fold(ctx, source, pass, func(part vec.Matrix) { vec.Axpy(reach.Data, 1, part.Data) }); err != nil {
		return err
	}
	c.obstacles = make([]string, len(pass.Words.Stimuli))
	for stimulus := range c.obstacles {
		known, compared, sent := 0.0, 0.0, vec.Sum(reach.Row(stimulus))
		for d, reached := range reach.Row(stimulus) {
			if known += reach.Row(reach.Rows - 1)[d]; reached > 0 {
				compared += min(reached, known-reached)
			}
		}
		switch {
		case sent == 0:
			c.obstacles[stimulus] = "it was never used"
		case compared < leastContrast*sent:
			c.obstacles[stimulus] = "it was sent to nearly everyone at once, which leaves nobody to compare with"
		case c.unknownShare(uint16(len(pass.Words.Responses)+stimulus)) > mostUnknown:
			c.obstacles[stimulus] = "it was used too little, or only together with another channel"
		}
	}
	return nil
}

// unknownShare is the posterior variance of a stimulus's summed weights, each in proportion to its
// window's length, over the prior variance. It takes the response that tells the most.
func (c *causes) unknownShare(kind uint16) float64 {
	columns := c.Space.columns()
	direction := mat.NewVecDense(len(columns)+1, nil)
	for i, col := range columns {
		if col.kind == kind && col.role == countRole {
			direction.SetVec(i, float64(min(c.Space.Windows[col.window], 8*week)))
		}
	}
	least, prior := 1.0, priorDeviation*priorDeviation*mat.Dot(direction, direction)
	for _, root := range c.roots {
		if root != nil {
			var spread mat.VecDense
			spread.MulVec(root, direction)
			least = min(least, mat.Dot(&spread, &spread)/prior)
		}
	}
	return least
}
