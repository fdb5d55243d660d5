package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/report/sequencespage"
	"github.com/habitcast/habitcast/sequences"
	"github.com/habitcast/habitcast/table"
)

const gapOfTheFit = "as in the fit"

func sequencesPredictCommand() *cobra.Command {
	var p sequencesPrediction
	command := newCommand(&cobra.Command{
		Use:   "predict MODEL FILE",
		Short: "Rank each user's next events, or give their chance of reaching a goal",
		Long: "Rank each user's next events, or give their chance of reaching a goal.\n\n" + sequencesFileHelp + ` A user's history is what FILE holds.

The table has the columns user,rank,event,probability. With --goal or --end it has user,probability.`,
		Example: "  habitcast sequences predict clicks.model today.csv --top 3\n  habitcast sequences predict clicks.model today.csv --goal checkout --within 5",
	}, readsTables|writesTable|printsJSON|usesThreads|usesSeed|scales, p.run)
	flags := command.Flags()
	flags.IntVar(&p.top, "top", 5, "list the `N` likeliest events, or all with 0")
	flags.StringArrayVar(&p.goal.Events, "goal", nil, "give the chance of reaching `EVENT`; if repeated, of reaching any of them")
	flags.BoolVar(&p.goal.End, "end", false, "give the chance that the visit ends")
	flags.IntVar(&p.goal.Within, "within", 1, "reach the goal or the end within `N` steps")
	flags.BoolVar(&p.goal.SameVisit, "same-visit", false, "count it as a miss if the visit ends before the goal (default: the user goes on)")
	flags.IntVar(&p.goal.Paths, "paths", 200, "follow `N` futures of each user; more are slower and more exact")
	addGapFlag(command, &p.gap, gapOfTheFit)
	ignoreSeed(command)
	return command
}

type sequencesPrediction struct {
	top  int
	goal sequences.Goal
	gap  time.Duration
}

func (p *sequencesPrediction) hasGoal() bool { return len(p.goal.Events) > 0 || p.goal.End }

func (p *sequencesPrediction) check(given func(flag string) bool) error {
	switch {
	case p.top < 0:
		return usagef("--top is %d; give a positive number, or 0 for all events", p.top)
	case !p.hasGoal() && (given("within") || given("same-visit") || given("paths")):
		return usagef("--within, --same-visit and --paths need a goal; add --goal EVENT or --end")
	case !p.hasGoal():
		return nil
	case given("top"):
		return usagef("--top ranks events, and a goal gives one chance for each user; give one of the two")
	case p.goal.Within == 0:
		return usagef("--within is 0; give at least one step")
	}
	if err := p.goal.Check(); err != nil {
		return usageError{err}
	}
	return nil
}

func (p *sequencesPrediction) run(j *job) error {
	if err := p.check(j.command.Flags().Changed); err != nil {
		return err
	}
	model, data, err := j.modelAndHistories(p.gap)
	if err != nil {
		return err
	}
	if p.hasGoal() {
		return p.reach(j, model, data)
	}
	top, firsts := 0, map[string]int{}
	rows := j.byParts(data, func(ctx context.Context, part *sequences.Data) (*table.Table, []string, error) {
		predictions, err := model.Predict(ctx, part, p.top)
		if err != nil {
			return nil, nil, err
		}
		for user := 0; j.json && user < part.Len(); user++ {
			event, _ := predictions.At(user, 0)
			firsts[event]++
		}
		top = predictions.Top
		return predictions.Table(), predictions.Notes, nil
	})
	return j.emitSummed(rows, func() any { return map[string]any{"users": data.Len(), "top": top, "users_by_likeliest_event": firsts} })
}

func (p *sequencesPrediction) reach(j *job, model *sequences.Model, data *sequences.Data) error {
	expected := 0.0
	rows := j.byParts(data, func(ctx context.Context, part *sequences.Data) (*table.Table, []string, error) {
		chances, err := model.Reach(ctx, part, p.goal)
		if err != nil {
			return nil, nil, err
		}
		for _, chance := range chances.Probabilities { // one by one, so that the size of the parts does not show
			expected += chance
		}
		return chances.Table(), chances.Notes, nil
	})
	return j.emitSummed(rows, func() any {
		return map[string]any{"users": data.Len(), "within": p.goal.Within, "expected_users": expected}
	})
}

func sequencesScoreCommand() *cobra.Command {
	var gap time.Duration
	command := newCommand(&cobra.Command{
		Use:   "score MODEL FILE",
		Short: "Give each event the probability that it had, from the events before it",
		Long: "Give each event the probability that it had, from the events before it.\n\n" + sequencesFileHelp + `

The table has the columns user,position,event,probability, from the second event of each visit on.
A low probability marks a surprise. --json gives the perplexity.`,
		Example: "  habitcast sequences score clicks.model today.csv -o scores.csv",
	}, readsTables|writesTable|printsJSON|usesThreads, func(j *job) error {
		model, data, err := j.modelAndHistories(gap)
		if err != nil {
			return err
		}
		scores, err := model.Score(j.ctx, data)
		if err != nil {
			return err
		}
		return j.emit(result{table: scores.Table(), summary: scores, notes: scores.Notes})
	})
	addGapFlag(command, &gap, gapOfTheFit)
	return command
}

func sequencesProfileCommand() *cobra.Command {
	var gap time.Duration
	var top int
	command := newCommand(&cobra.Command{
		Use:   "profile MODEL [FILE]",
		Short: "Describe the ways of behaving, or how much of each the users of FILE have",
		Long: `Describe the ways of behaving, or how much of each the users of FILE have.

Without FILE, the table lists each basis chain's commonest transitions:
  share         the part of all transitions that the basis made
  entropy_rate  its bits for each step if it ran alone; lower is more predictable
  step_entropy  the same over the steps that it really made
  probability   the chance of "to" after "from"
  flow          the part of the basis's steps that are this one

With FILE, it has the columns user,transitions,basis_1,basis_2,... with each user's proportions.
To put each user in one segment, fit with --model mixture: the columns are then the chances of each.`,
		Example: "  habitcast sequences profile clicks.model\n  habitcast sequences profile clicks.model clicks.csv -o users.xlsx --report users.html",
	}, readsTables|writesTable|printsJSON|writesReport|usesThreads|scales, func(j *job) error { return j.profileSequences(gap, top) })
	command.Flags().IntVar(&top, "top", 5, "list `N` transitions of each basis")
	addGapFlag(command, &gap, gapOfTheFit)
	return command
}

func (j *job) profileSequences(gap time.Duration, top int) error {
	if top < 1 {
		return usagef("--top is %d; give a positive number", top)
	}
	model, data, err := j.modelAndHistories(gap)
	if err != nil {
		return err
	}
	bases := model.Bases(top)
	findings := sequencespage.Findings{Source: filepath.Base(cmp.Or(j.arg("FILE"), j.arg("MODEL"))), Model: model, Data: data}
	r := result{table: bases.Table(), summary: map[string]any{"bases": bases}}
	if data != nil {
		r.pieces = j.byParts(data, func(ctx context.Context, part *sequences.Data) (*table.Table, []string, error) {
			profiles, err := model.Profile(ctx, part)
			if err != nil {
				return nil, nil, err
			}
			return profiles.Table(), profiles.Notes, nil
		})
	}
	if data != nil && j.report != "" {
		if err := j.profileExamples(&findings); err != nil {
			return err
		}
		findings.Notes = slices.Concat(data.Notes, findings.Profiles.Notes)
	}
	r.report = pageOf(findings)
	return j.emit(r)
}

func sequencesSimulateCommand() *cobra.Command {
	var options sequences.SimulateOptions
	var output string
	command := newCommand(&cobra.Command{
		Use:     "simulate MODEL",
		Short:   "Draw the events of new users from a model",
		Long:    "Draw the events of new users from a model.\n\nThe table has the columns user,position,event, and the other commands can read it.",
		Example: "  habitcast sequences simulate clicks.model --users 1000 -o simulated.seq",
	}, printsJSON|usesSeed|usesThreads, func(j *job) error { return j.simulateSequences(options, output) })
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`: .seq, or a table such as .csv, .parquet or .xlsx")
	command.Flags().IntVar(&options.Users, "users", 100, "simulate `N` users")
	command.Flags().IntVar(&options.Length, "length", 0, "give each `N` events (default: one visit, as long as real ones)")
	return command
}

func (j *job) simulateSequences(options sequences.SimulateOptions, output string) error {
	if err := options.Check(); err != nil || options.Users == 0 {
		return usageError{cmp.Or(err, usagef("--users is 0; give a positive number"))}
	}
	// -o takes a .seq file as well as a table, so it is checked here.
	asLines := strings.EqualFold(filepath.Ext(output), ".seq")
	if j.output = output; !asLines {
		j.groups |= writesTable
	}
	if err := j.checkOutputs(); err != nil {
		return err
	}
	model, err := loadModel(j, j.arg("MODEL"), sequences.Load)
	if err != nil {
		return err
	}
	options.Seed = j.seed
	data, err := model.Simulate(j.ctx, options)
	if err != nil {
		return err
	}
	events := data.Table()
	r := result{table: events, summary: map[string]int{"users": data.Len(), "events": events.Len()}}
	if asLines {
		if r.table, err = nil, j.writeFile(output, data.WriteLines); err != nil {
			return err
		}
	}
	return j.emit(r)
}
