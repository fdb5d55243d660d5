package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/mixture"
	"github.com/habitcast/habitcast/table"
)

type weightsFlags struct {
	options           mixture.Options
	log               bool
	rowWeights, start string
}

func weightsCommand() *cobra.Command {
	var f weightsFlags
	command := newCommand(&cobra.Command{
		Use:   "weights MATRIX",
		Short: "Find the maximum-likelihood weights of a mixture, with a proof of optimality",
		Long: `Find the maximum-likelihood weights of a mixture, with a proof of optimality.

MATRIX is a numeric table, with or without a header, or a .npy array. It has a row for each
observation and a column for each component, and holds their likelihoods.

The table has the columns component,weight. The summary adds the mean log-likelihood and the gap,
which is the most that any other weights could add to it.`,
		Example: "  habitcast weights likelihoods.csv\n  habitcast weights loglik.npy --log --json",
	}, readsTables|writesTable|printsJSON|usesThreads, func(j *job) error { return j.fitWeights(f) })
	flags := command.Flags()
	flags.BoolVar(&f.log, "log", false, "MATRIX holds log-likelihoods")
	flags.StringVar(&f.rowWeights, "row-weights", "", "count each row as often as `FILE` says, in its only column or the column weight")
	flags.StringVar(&f.start, "start", "", "begin with the weights in `FILE`, such as an earlier result")
	flags.Float64Var(&f.options.Tolerance, "tolerance", mixture.DefaultTolerance, "stop at this `GAP`")
	flags.TextVar(&f.options.Method, "method", mixture.Newton, "use the algorithm `NAME`: newton, sweeps (for a banded matrix), em or pairwise")
	flags.IntVar(&f.options.MaxIterations, "max-iterations", 0, "stop after `N` iterations (default: 500 for newton and sweeps, 100000 for em, 1000 for pairwise)")
	return command
}

type weightsSummary struct {
	Weights       []float64      `json:"weights"`
	Gap           float64        `json:"gap"`
	LogLikelihood float64        `json:"log_likelihood"`
	SolveSeconds  float64        `json:"solve_seconds"`
	Method        mixture.Method `json:"method"`
	Iterations    int            `json:"iterations"`
	Stop          string         `json:"stop"`
}

func (j *job) fitWeights(f weightsFlags) error {
	if !(f.options.Tolerance > 0) || f.options.MaxIterations < 0 {
		return usagef("--tolerance and --max-iterations must be above zero")
	}
	matrix, err := j.readLikelihoods()
	if err != nil {
		return err
	}
	if f.options.RowWeights, err = j.readWeights(f.rowWeights, matrix.Rows, "rows"); err != nil {
		return err
	}
	if f.options.Start, err = j.readWeights(f.start, matrix.Columns, "columns"); err != nil {
		return err
	}
	began := time.Now()
	solved, err := mixture.Solve(j.ctx, mixture.Dense{Rows: matrix.Rows, Columns: matrix.Columns, Values: matrix.Values, Log: f.log}, f.options)
	if err != nil {
		return placeInMatrix(err, matrix)
	}
	r := result{
		summary: weightsSummary{
			solved.Weights, solved.Gap, solved.LogLikelihood, time.Since(began).Seconds(),
			f.options.Method, solved.Iterations, solved.Stop.String(),
		},
		table: table.New(table.Texts("component", matrix.Names), table.Numbers("weight", solved.Weights)),
	}
	if solved.Stop != mixture.Converged {
		r.notes = []string{fmt.Sprintf("the gap is %.3g, above the tolerance of %g (%s, after %d iterations)",
			solved.Gap, f.options.Tolerance, solved.Stop, solved.Iterations)}
	}
	return j.emit(r)
}

func (j *job) readLikelihoods() (*table.Matrix, error) {
	matrix, err := table.ReadMatrixFile(j.ctx, j.arg("MATRIX"), j.reading)
	if err != nil {
		return nil, err
	}
	notes := matrix.Table.Notes
	for _, column := range matrix.Table.Columns {
		// Leaving out a component for one bad cell would change all the other weights.
		if row := strayText(&column); row >= 0 {
			return nil, matrix.Table.ErrorAt(row, column.Name, "is not a number", "correct it or remove the row")
		}
		notes = append(notes, fmt.Sprintf("column %q is not numeric, so it is not taken as a component", column.Name))
	}
	j.note(notes...)
	return matrix, nil
}

// readWeights reads a file with a weight for each of the matrix's rows or columns, if one is named.
func (j *job) readWeights(path string, count int, things string) ([]float64, error) {
	if path == "" {
		return nil, nil
	}
	file, err := table.ReadMatrixFile(j.ctx, path, j.reading)
	if err != nil {
		return nil, err
	}
	column := slices.IndexFunc(file.Names, func(name string) bool { return strings.EqualFold(name, "weight") })
	if file.Columns == 1 {
		column = 0
	}
	if column < 0 || file.Rows != count {
		return nil, &table.Error{
			File:    file.Table.Source,
			Problem: fmt.Sprintf("it has %d rows of %d numbers, and the matrix has %d %s", file.Rows, file.Columns, count, things),
			Mend:    "give one weight a line, alone or under the header weight",
		}
	}
	weights := make([]float64, count)
	for row := range weights {
		if weights[row] = file.Values[row*file.Columns+column]; !(weights[row] >= 0) {
			return nil, file.Table.ErrorAt(row, file.Names[column], "the weight is missing or negative", "use zero or more")
		}
	}
	return weights, nil
}

// placeInMatrix gives an error of the solver its file, line and column.
func placeInMatrix(err error, matrix *table.Matrix) error {
	bad, ok := errors.AsType[*mixture.ValueError](err)
	if !ok {
		return fmt.Errorf("%s: %w", matrix.Table.Source, err)
	}
	if bad.Column < 0 {
		return matrix.Table.ErrorAt(bad.Row, "", fmt.Sprintf("in row %d, %s", bad.Row+1, bad.Problem), bad.Mend)
	}
	return matrix.Table.ErrorAt(bad.Row, matrix.Names[bad.Column], bad.Problem, bad.Mend)
}
