package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/internal/report/planpage"
	"github.com/habitcast/habitcast/table"
)

const scenarioHelp = `SCENARIO is a YAML file such as:

  start: 2024-07-01
  periods: 26
  period: 1w
  channels:                # stimuli of the model
    email: {cost: 0.05}
    catalog: {cost: 1.00}
  budgets:                 # min, max or both; narrowed by channels, segments, from, to, per
    - {max: 42000}
    - {name: print floor, channels: [catalog], min: 5000}

Its other keys are margin, discount, values, segments, segment_window, changes, caps,
do_not_contact, control, planner and micro_segments.`

func addOptOutFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "do-not-contact", "", "also leave out the customers in the column user of `FILE`")
}

func (j *job) readOptOuts(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	list, err := j.readSideTable(path, table.Schema{Fields: []table.Field{{Name: "user", Type: table.Text}}})
	if err != nil {
		return nil, err
	}
	return list.Column("user").Labels, nil
}

// readScenarios reads the arguments SCENARIO, and adds the customers of a file to their do-not-contact lists.
func (j *job) readScenarios(optOutPath string) (scenarios []*plan.Scenario, err error) {
	optOuts, err := j.readOptOuts(optOutPath)
	if err != nil {
		return nil, err
	}
	for _, path := range j.args["SCENARIO"] {
		scenario, err := loadModel(j, path, func(r io.Reader) (*plan.Scenario, error) { return plan.ReadScenario(r, path) })
		if fault, ok := errors.AsType[*plan.ScenarioError](err); ok {
			return nil, fault // names its file already
		} else if err != nil {
			return nil, err
		}
		scenario.DoNotContact = append(scenario.DoNotContact, optOuts...)
		scenarios = append(scenarios, scenario)
	}
	return scenarios, nil
}

// planning is what plan and compare read. As a job, it compares.
type planning struct {
	model     *customers.Model
	log       *events.Parted
	scenarios []*plan.Scenario
	seed      uint64
}

func init() { cluster.Register(planning{}) }

// Run implements cluster.Job.
func (p planning) Run(ctx context.Context) (*plan.Comparison, error) {
	return plan.Compare(ctx, p.model, p.log, p.scenarios, plan.Options{Seed: p.seed})
}

func (j *job) openPlanning(optOutPath string) (planning, error) {
	scenarios, err := j.readScenarios(optOutPath)
	if err != nil {
		return planning{}, err
	}
	input, err := j.openModelAndEvents()
	return planning{input.Model, input.Log, scenarios, j.seed}, err
}

// readPlanAndEvents reads the arguments PLAN and EVENTS. Without --timezone, the log is read in the plan's.
func (j *job) readPlanAndEvents() (*plan.Plan, *events.Parted, error) {
	p, err := loadModel(j, j.arg("PLAN"), plan.Load)
	if err != nil {
		return nil, nil, err
	}
	if j.reading.Location == nil {
		j.reading.Location, _ = time.LoadLocation(p.Summary().Timezone) // UTC if it is unknown here
	}
	log, err := j.openEvents()
	return p, log, err
}

// describePlan is a plan's summary without its long lists, for inspect.
func describePlan(p *plan.Plan) plan.Summary {
	s := p.Summary()
	s.Outcomes, s.Curve = slices.Clone(s.Outcomes), nil
	for i := range s.Outcomes {
		s.Outcomes[i].Revenues = nil
	}
	if s.Program != nil {
		s.Program = new(*s.Program)
		s.Program.MicroSegments = nil
	}
	return s
}

func customersPlanCommand() *cobra.Command {
	var optOuts, program string
	command := newCommand(&cobra.Command{
		Use:     "plan MODEL EVENTS SCENARIO -o PLAN",
		Short:   "Plan a budget: how much to spend on whom, on which channel and when",
		Long:    "Plan a budget, and print its contacts and spend for each period, segment and channel.\n\n" + scenarioHelp,
		Example: "  habitcast customers plan shop.model events.csv autumn.yaml -o autumn.plan --report autumn.html",
	}, readsEvents|writesModel|printsJSON|writesReport|usesSeed|usesThreads|scales, func(j *job) error {
		if program != "" && (j.refuseInput(program) != nil || sameFile(program, j.output) || sameFile(program, j.report)) {
			return usagef("%s is named twice, and would be overwritten; give --mps its own file", program)
		}
		in, err := j.openPlanning(optOuts)
		if err != nil {
			return err
		}
		options := plan.Options{Seed: j.seed, Curve: j.report != ""}
		if program != "" {
			options.Export = func(p plan.Program) error { return j.exportProgram(program, p) }
		}
		p, err := plan.Make(j.ctx, in.model, in.log, in.scenarios[0], options)
		if err != nil {
			return err
		}
		summary := p.Summary()
		return j.emit(result{
			table: p.Table(), summary: summary, notes: append([]string{planpage.Finding(summary)}, summary.Notes...),
			model: p.Save, report: planpage.New(p, j.eventsName()).Write,
		})
	})
	command.Flags().Lookup("output").Usage = "write the plan to `FILE` (required)"
	addOptOutFlag(command, &optOuts)
	command.Flags().Func("mps", "write the segment planner's linear program to `FILE`, for another solver to check", func(path string) error {
		program = path // not a string flag, which would count as an input
		return nil
	})
	return command
}

func (j *job) exportProgram(path string, p plan.Program) error {
	if p.Feasible {
		j.note(fmt.Sprintf("the program in %s has the optimum %v, found in %.3f s", path, p.Objective, p.Took.Seconds()))
	} else {
		j.note(fmt.Sprintf("the program in %s is infeasible", path))
	}
	return j.writeFile(path, p.WriteMPS)
}

func customersAssignCommand() *cobra.Command {
	var on dateFlag
	var optOuts string
	command := newCommand(&cobra.Command{
		Use:   "assign PLAN EVENTS [--on DATE]",
		Short: "List whom to contact in one period of a plan",
		Long: "List whom to contact in one period of a plan.\n\nEVENTS is the newest log. It must hold the contacts of earlier periods, " +
			"since they are counted as spent. No maximum is ever passed.",
		Example: "  habitcast customers assign autumn.plan events.csv --on 2024-07-08 -o contacts.csv",
	}, readsEvents|writesTable|printsJSON|usesThreads|scales, func(j *job) error {
		excluded, err := j.readOptOuts(optOuts)
		if err != nil {
			return err
		}
		p, log, err := j.readPlanAndEvents()
		if err != nil {
			return err
		}
		assignment, err := p.Assign(j.ctx, log, plan.AssignOptions{On: on.in(log.Location), DoNotContact: excluded})
		if err != nil {
			return err
		}
		if on.text == "" {
			j.note(fmt.Sprintf("these are the contacts of period %d, which starts on %s", assignment.Period, assignment.Start))
		}
		return j.emit(result{table: assignment.Table(), summary: assignment, notes: assignment.Notes})
	})
	command.Flags().Var(&on, "on", "the day on which the period starts (default: the first such day after the last event)")
	addOptOutFlag(command, &optOuts)
	return command
}

func customersCompareCommand() *cobra.Command {
	var optOuts string
	command := newCommand(&cobra.Command{
		Use:   "compare MODEL EVENTS SCENARIO...",
		Short: "Simulate the profit of each scenario, beside current practice and no contact",
		Long: "Simulate the profit of each scenario, beside current practice and no contact.\n\ngain is the profit beyond no contact, over_practice " +
			"beyond current practice, and over_first beyond the first scenario. Each has a 90% interval.\n\n" + scenarioHelp,
		Example: "  habitcast customers compare shop.model events.csv lean.yaml generous.yaml --report choice.html",
	}, readsEvents|writesTable|printsJSON|writesReport|usesSeed|usesThreads|distributes, func(j *job) error {
		return compute(j, func() (cluster.Job[*plan.Comparison], error) { return j.openPlanning(optOuts) }, func(c *plan.Comparison) error {
			return j.emit(result{table: c.Table(), summary: c, notes: c.Notes, report: planpage.NewComparison(c, j.eventsName()).Write})
		})
	})
	addOptOutFlag(command, &optOuts)
	return command
}

func customersControlCommand() *cobra.Command {
	return newCommand(&cobra.Command{
		Use:     "control PLAN EVENTS",
		Short:   "List a plan's control group, whom nobody should contact",
		Example: "  habitcast customers control autumn.plan events.csv -o held-out.csv",
	}, readsEvents|writesTable|scales, func(j *job) error {
		p, log, err := j.readPlanAndEvents()
		if err != nil {
			return err
		}
		users, err := p.Control(log)
		if err != nil {
			return err
		}
		return j.emit(result{table: table.New(table.Texts("user", users))})
	})
}

func customersLiftCommand() *cobra.Command {
	var until dateFlag
	command := newCommand(&cobra.Command{
		Use:     "lift PLAN EVENTS",
		Short:   "Measure what a plan that ran earned, against its control group",
		Example: "  habitcast customers lift autumn.plan events.csv",
	}, readsEvents|writesTable|printsJSON|usesThreads|scales, func(j *job) error {
		p, log, err := j.readPlanAndEvents()
		if err != nil {
			return err
		}
		lift, err := p.Lift(j.ctx, log, until.in(log.Location))
		if err != nil {
			return err
		}
		return j.emit(result{table: lift.Table(), summary: lift, notes: lift.Notes})
	})
	command.Flags().Var(&until, "until", "use only events before this day (default: all)")
	return command
}
