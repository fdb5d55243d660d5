package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/report/planpage"
)

const demoScenario = `# A quarter for the simulated shop. It starts on the day after the last event.
periods: 13
period: 1w
margin: 50%
channels:
  email: {cost: 0.05}
  catalog: {cost: 1.00, tiers: [{above: 250, cost: 1.30}]}
  sms: {cost: 0.10}
segments:
  - {name: gold, spend: {min: 90%}}
  - {name: active, recency: {max: 90d}}
  - {name: lapsed}
budgets:
  - {name: total, max: 100%} # of what the last 13 weeks cost
  - {name: win-back, segments: [lapsed], min: 150}
control: 10%
`

// planDemo ends the customers demo. Its model and log are already in the files named.
func planDemo(j *job, model *customers.Model, log *events.Log, modelPath, input string) error {
	folder := filepath.Dir(input)
	scenarioPath, planPath, pagePath := filepath.Join(folder, "quarter.yaml"), filepath.Join(folder, "quarter.plan"), filepath.Join(folder, "plan.html")
	scenario, err := plan.ReadScenario(strings.NewReader(demoScenario), scenarioPath)
	if err != nil {
		return err
	}
	p, err := plan.Make(j.ctx, model, log, scenario, plan.Options{Seed: j.seed, Curve: true})
	if err != nil {
		return err
	}
	writeScenario := func(w io.Writer) error {
		_, err := io.WriteString(w, demoScenario)
		return err
	}
	err = cmp.Or(j.writeFile(scenarioPath, writeScenario), j.writeFile(planPath, p.Save), j.writeFile(pagePath, planpage.New(p, "A simulated shop").Write))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(j.stdout(), `
Then %s.

Open the plan:    %s
Repeat the plan:  habitcast customers plan %s %s %s -o %s
List whom to contact this week: habitcast customers assign %[6]s %[4]s
`, planpage.Finding(p.Summary()), pagePath, modelPath, input, scenarioPath, planPath)
	return err
}
