package holdout_test

import (
	"testing"

	"github.com/habitcast/habitcast/internal/holdout"
)

func TestPreferredNeedsAClearGain(t *testing.T) {
	for want, losses := range map[int][][]float64{
		0: {{10, 10, 10}, {0, 19, 9}},           // better by 2, with an error far above that
		1: {{10, 10, 10}, {1, 1, 1}, {2, 0, 0}}, // the last adds nothing clear
		2: {{10, 10, 10}, {11, 11, 11}, {5, 5, 5}},
	} {
		if got := holdout.Preferred([]int{0, 1, 2}[:len(losses)], func(i int) []float64 { return losses[i] }); got != want {
			t.Errorf("chose %d of %v, want %d", got, losses, want)
		}
	}
}

func TestChoiceStopsAfterThreeMisses(t *testing.T) {
	var choice holdout.Choice[int]
	for i, loss := range []float64{9, 5, 4.9, 6, 7} {
		if goOn := choice.Consider(i, loss); goOn != (i < 4) {
			t.Errorf("after candidate %d, going on is %t", i, goOn)
		}
	}
	if choice.Best != 1 {
		t.Errorf("chose %d", choice.Best)
	}
}
