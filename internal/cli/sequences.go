package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/report/sequencespage"
	"github.com/habitcast/habitcast/sequences"
)

func sequencesCommand() *cobra.Command {
	return newGroup("sequences", "Each user's next action, and their ways of behaving",
		sequencesFitCommand(), sequencesPredictCommand(), sequencesScoreCommand(),
		sequencesProfileCommand(), sequencesEvaluateCommand(), sequencesSimulateCommand())
}

const sequencesFileHelp = `FILE is a table with the columns user,time,event, or a .seq file: one sequence a line, with spaces
between the events and the line's number as its user. A folder or a quoted pattern stands for its files.`

const sequencesModelsHelp = `The models are:
  blend           both mixtures, longer contexts and the user's own history; it predicts best
  simplicial      users mix a few basis chains in their own proportions (variational Bayes)
  simplicial-map  the same, by maximum a posteriori
  mixture         each user follows one of a few chains
  individual      each user has a chain of their own
  global          one chain for all`

func addGapFlag(command *cobra.Command, gap *time.Duration, byDefault string) {
	command.Flags().Var((*durationFlag)(gap), "gap", "start a new visit after a longer pause, such as 30m (default: "+byDefault+")")
}

// readSequences reads a file, and shows the reader's notes.
func (j *job) readSequences(path string, gap time.Duration) (*sequences.Data, error) {
	data, err := sequences.ReadFile(j.ctx, path, sequences.ReadOptions{Options: j.reading, Gap: gap})
	if err != nil {
		return nil, err
	}
	j.note(data.Notes...)
	return data, nil
}

func sequencesFitCommand() *cobra.Command {
	var options sequences.Options
	var gap time.Duration
	command := newCommand(&cobra.Command{
		Use:   "fit FILE -o MODEL",
		Short: "Learn how users move from event to event",
		Long: "Learn how users move from event to event.\n\n" + sequencesFileHelp + "\n\n" + sequencesModelsHelp +
			"\n\nIt prints each basis chain's commonest transition. --report also compares the models on a fifth of\nthe users, which takes a few times as long as the fit.",
		Example: "  habitcast sequences fit clicks.csv --gap 30m -o clicks.model --report clicks.html",
	}, readsTables|writesModel|printsJSON|writesReport|usesThreads|usesSeed|distributes, func(j *job) error {
		if err := options.Check(); err != nil {
			return usageError{err}
		}
		return j.fitSequences(j.arg("FILE"), gap, sequencesFit{Options: options, ForReport: j.report != ""}, func(findings sequencespage.Findings) error {
			summary := findings.Model.Summary()
			outcome := fmt.Sprintf("fitted the %v model to %s, with %s of %s", summary.Model,
				report.Counted(summary.Users, "user"), report.Counted(summary.Events, "event"), report.Counted(summary.Symbols, "kind"))
			return j.emit(result{
				table: findings.Model.Bases(1).Table(), summary: summary, notes: slices.Concat(summary.Notes, []string{outcome}),
				model: findings.Model.Save, report: pageOf(findings),
			})
		})
	})
	flags := command.Flags()
	flags.TextVar(&options.Model, "model", sequences.Blend, "the `KIND` of model")
	flags.IntVar(&options.Components, "components", 0, "use `N` chains in a mixture (default: chosen on held-out users)")
	flags.Float64Var(&options.Smoothing, "smoothing", 0, "the `STRENGTH` of each chain's pull toward the global one (default: chosen on held-out users)")
	flags.IntVar(&options.MaxPasses, "max-passes", 0, "take at most `N` passes over the data for one mixture (default: 200)")
	flags.BoolVar(&options.Memoryless, "memoryless", false, "ignore the order of events, which makes the simplicial model LDA")
	addGapFlag(command, &gap, "never")
	ignoreSeed(command)
	return command
}

// ignoreSeed hides --seed on a command that draws nothing, where scripts may still pass it.
func ignoreSeed(command *cobra.Command) { command.Flags().Lookup("seed").Hidden = true }

func pageOf(findings sequencespage.Findings) func(io.Writer) error {
	return func(w io.Writer) error { return findings.Page().Write(w) }
}

// sequencesFit fits a model and, for a report, compares it with others.
type sequencesFit struct {
	Data      *sequences.Data
	Options   sequences.Options
	ForReport bool
}

func init() { cluster.Register(sequencesFit{}) }

func (s sequencesFit) Run(ctx context.Context) (f sequencespage.Findings, err error) {
	if f.Model, err = sequences.Fit(ctx, s.Data, s.Options); err != nil || !s.ForReport {
		return f, err
	}
	if f.Data, f.Notes = s.Data, slices.Concat(s.Data.Notes, f.Model.Summary().Notes); s.Options.Memoryless {
		return f, nil
	}
	sizes := append(sequences.DefaultSizes(), f.Model.Summary().Components)
	f.Evaluation, err = sequences.Evaluate(ctx, f.Data, sequences.EvaluateOptions{OneFold: true, Components: sizes})
	if errors.Is(err, sequences.ErrTooLittle) {
		f.Notes, err = append(f.Notes, sequences.ErrTooLittle.Error()), nil
	}
	return f, err
}

func (j *job) fitSequences(path string, gap time.Duration, fit sequencesFit, use func(sequencespage.Findings) error) error {
	return compute(j, func() (_ cluster.Job[sequencespage.Findings], err error) {
		fit.Data, err = j.readSequences(path, gap)
		return fit, err
	}, func(f sequencespage.Findings) error {
		f.Source = filepath.Base(path)
		if err := j.profileExamples(&f); err != nil {
			return err
		}
		return use(f)
	})
}

// profileExamples cuts the findings' data, if any, down to enough users to pick examples from, and profiles them.
func (j *job) profileExamples(f *sequencespage.Findings) error {
	const events = 300_000
	if f.Data == nil {
		return nil
	}
	for part, err := range f.Data.Parts(events) {
		if f.Data = part; err == nil {
			f.Profiles, err = f.Model.Profile(j.ctx, part)
		}
		return err
	}
	return nil
}

func sequencesEvaluateCommand() *cobra.Command {
	var e sequencesEvaluation
	command := newCommand(&cobra.Command{
		Use:   "evaluate FILE",
		Short: "Compare the models on held-out users, or on later events",
		Long: "Compare the models on held-out users, or on later events.\n\n" + sequencesFileHelp + "\n\n" + sequencesModelsHelp + `

Every held-out transition is predicted from the user's events before it. log_likelihood is the mean
for each, and last_perplexity counts only each user's last one.`,
		Example: "  habitcast sequences evaluate clicks.csv --report models.html\n  habitcast sequences evaluate clicks.csv --split 2024-06-01 --models global,blend",
	}, readsTables|writesTable|printsJSON|writesReport|usesThreads|usesSeed|scales, e.run)
	flags := command.Flags()
	flags.Func("by", "hold out by `WHAT`: user, or time for the end of each sequence (default: user)", oneOf(&e.options.ByTime, map[string]bool{"user": false, "time": true}))
	flags.IntVar(&e.options.Folds, "folds", 5, "divide the users, or each sequence, into `N` parts")
	flags.BoolVar(&e.options.OneFold, "one-fold", false, "hold out only one part of the users, which is quicker")
	flags.Var(&e.split, "split", "hold out the events from the start of this day on")
	flags.StringVar(&e.test, "test", "", "fit to all of FILE, and hold out the users of `FILE2`")
	flags.StringSliceVar(&e.models, "models", nil, "compare only these `KINDS`")
	flags.IntSliceVar(&e.options.Components, "components", sequences.DefaultSizes(), "fit each mixture with these `NUMBERS` of chains")
	flags.IntVar(&e.options.Top, "top", 3, "count a hit if the event is among the `N` likeliest")
	flags.BoolVar(&e.options.AllUsers, "all-users", false, "do not sample data of more than 400,000 transitions")
	addGapFlag(command, &e.gap, "never")
	ignoreSeed(command)
	return command
}

type sequencesEvaluation struct {
	options sequences.EvaluateOptions
	models  []string
	split   dateFlag
	test    string
	gap     time.Duration
}

func (e *sequencesEvaluation) run(j *job) error {
	options := e.options
	options.Split, options.Models = e.split.in(j.reading.Clock()), make([]sequences.Kind, len(e.models))
	for i, name := range e.models {
		if err := options.Models[i].UnmarshalText([]byte(name)); err != nil {
			return usageError{err}
		}
	}
	if e.test != "" {
		options.Test = new(sequences.Data) // so that the check sees it before any file is read
	}
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	data, err := j.readSequences(j.arg("FILE"), e.gap)
	if err == nil && e.test != "" {
		options.Test, err = j.readSequences(e.test, e.gap)
	}
	if err != nil {
		return err
	}
	evaluation, err := sequences.Evaluate(j.ctx, data, options)
	if err != nil {
		return err
	}
	findings := sequencespage.Findings{Source: filepath.Base(j.arg("FILE")), Evaluation: evaluation, Notes: data.Notes}
	return j.emit(result{table: evaluation.Table(), summary: evaluation, notes: evaluation.Notes, report: pageOf(findings)})
}

// describeSequences is the summary with its lists in a form that takes few lines.
func describeSequences(model *sequences.Model) any {
	type search struct {
		Components []int     `json:"components"`
		Perplexity []float64 `json:"held_out_perplexity"`
	}
	summary, experts, searches := model.Summary(), map[string]float64{}, map[sequences.Kind]search{}
	for _, expert := range summary.Experts {
		experts[expert.Name] = math.Round(1e4*expert.Weight) / 1e4
	}
	for _, tried := range summary.Search {
		s := searches[tried.Model]
		searches[tried.Model] = search{append(s.Components, tried.Components), append(s.Perplexity, tried.Perplexity)}
	}
	summary.Experts, summary.Search = nil, nil
	return struct {
		sequences.Summary
		Weights  map[string]float64        `json:"expert_weights,omitempty"`
		Searches map[sequences.Kind]search `json:"searches,omitempty"`
	}{summary, experts, searches}
}

// modelAndHistories loads MODEL, and reads FILE with the model's gap unless another is given.
func (j *job) modelAndHistories(gap time.Duration) (*sequences.Model, *sequences.Data, error) {
	model, err := loadModel(j, j.arg("MODEL"), sequences.Load)
	if err != nil || j.arg("FILE") == "" {
		return model, nil, err
	}
	data, err := j.readSequences(j.arg("FILE"), cmp.Or(gap, model.Gap()))
	return model, data, err
}
