package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// addGroups gives groups to the responses whose customers are not independent, where they help.
func (t *training) addGroups(ctx context.Context, whole *design, models []responseModel) (err error) {
	v := vetter{t, make([][]ledger, len(models))}
	for response := range models {
		if models[response].Independence.Rejected {
			if models[response].Groups, v.early[response], err = t.newGrouper(whole, models, response).choose(ctx); err != nil {
				return err
			}
		}
	}
	return v.vet(ctx, models)
}

// vetter drops deviations, or whole groups, that spoil a forecast of the late period. They were chosen
// for predicting the next day, and what does that well, such as a billing cycle, may go far astray
// when it feeds on itself.
type vetter struct {
	*training
	early [][]ledger // by response and group, without the calendar
}

// toleratedHarm is a share of the loss. Groups share their luck, so a small loss to them says nothing.
const toleratedHarm = 0.05

func (v vetter) vet(ctx context.Context, models []responseModel) error {
	var suspects []int
	for response, factors := range v.factors(models) {
		if groups := models[response].Groups; groups != nil && (groups.hasDeviations() || slices.ContainsFunc(factors, movesTotal)) {
			suspects = append(suspects, response)
		}
	}
	if suspects == nil {
		return nil
	}
	alone := slices.Clone(models)
	for response := range alone {
		alone[response].Groups = nil
	}
	limits, err := v.losses(ctx, alone)
	for err == nil && len(suspects) > 0 {
		var losses []float64
		if losses, err = v.losses(ctx, models); err == nil {
			suspects = slices.DeleteFunc(suspects, func(response int) bool {
				if losses[response] <= (1+toleratedHarm)*limits[response] {
					return true
				}
				models[response].Groups = models[response].Groups.simpler()
				return models[response].Groups == nil
			})
		}
	}
	return err
}

// movesTotal reports whether a group's daily factors change its total enough to do harm.
func movesTotal(factors []float64) bool {
	return !(math.Abs(vec.Sum(factors)/float64(len(factors))-1) < toleratedHarm)
}

// factors follows the groups' feedback over the late period.
func (v vetter) factors(models []responseModel) [][][]float64 {
	factors := make([][][]float64, len(models))
	for response, model := range models {
		if model.Groups != nil {
			factors[response] = model.factorsAfter(v.early[response], v.late, 0)
		}
	}
	return factors
}

// losses returns each response's loss in the late period. Groups need all their members to show their
// moods, but a sample of customers is enough to judge them.
func (v vetter) losses(ctx context.Context, models []responseModel) ([]float64, error) {
	p := &parameters{Kind: Full, Space: v.space, Responses: models}
	candidates, err := v.judge(ctx, models, v.factors(models), p.withPast(v.sampled, v.late.From))
	losses := make([]float64, len(candidates))
	for response, c := range candidates {
		losses[response] = vec.Sum(c.losses())
	}
	return losses, err
}
