package conformance

import (
	"bytes"
	"errors"
	"testing"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
)

const everyKey = `{name: all, start: 2024-04-22, periods: 2, period: 1w, margin: 40%, discount: 0.1, values: {purchase: 2},
channels: {email: &e {cost: 0.05, tiers: [{above: 10, cost: 0.1}], seasons: [{from: 2024-04-29, to: 2024-05-05, cost: 1}]}, catalog: {<<: *e}},
segments: [{name: gold, recency: {max: 4w}, frequency: {min: 2}, spend: {min: 80%}}], segment_window: 8w,
budgets: [{name: b, min: 0.1, max: 150%, channels: [email], segments: [gold], from: 2024-04-22, to: 2024-04-28, per: 1w}],
changes: [{max: 50%}], caps: [{max: 1, per: 2w}], do_not_contact: ["007"], control: 10%, planner: segment,
micro_segments: {depth: 1, past_contacts: false, discount: 10%, relaxation: 1}}`

// A scenario is refused with its place, or else it can be given to the planner.
func FuzzScenario(f *testing.F) {
	for _, seed := range []string{everyKey, string(testdata("segment.yaml")), "", "# nothing", "---", `{"periods": 2.0, "name": "\ud83d\ude00"}`} {
		f.Add([]byte(seed))
	}
	response, log := must(customers.Load(bytes.NewReader(testdata("release1/plain.model")))), shop()
	f.Fuzz(func(t *testing.T, text []byte) {
		scenario, err := plan.ReadScenario(bytes.NewReader(text), "in")
		if _, placed := errors.AsType[*plan.ScenarioError](err); err != nil && !placed {
			t.Errorf("%v is no ScenarioError", err)
		}
		if err == nil && scenario.Periods <= 3 && scenario.Period <= 14 {
			_, _ = plan.Make(t.Context(), response, log, scenario, plan.Options{}) // It may refuse, but not panic.
		}
	})
}
