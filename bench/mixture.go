package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/mixture"
)

// peerMatrices are those of peers/make_inputs.py.
var peerMatrices = []struct {
	kind          string
	rows, columns int
}{
	{"scale", 20000, 20}, {"scale", 100000, 100}, {"scale", 20000, 800},
	{"location", 10000, 300}, {"exemplar", 1000, 1000}, {"exemplar", 4000, 4000},
}

type namedMatrix struct {
	name string
	mixture.Dense
}

func (m namedMatrix) size() string { return fmt.Sprintf("%d × %d", m.Rows, m.Columns) }

func (b *bench) peerMatrix(ctx context.Context, kind string, rows, columns int) (namedMatrix, error) {
	path, err := b.input(ctx, "mix", fmt.Sprintf("%s_%dx%d.f64", kind, rows, columns))
	if err != nil {
		return namedMatrix{}, err
	}
	values, err := readFloats(path)
	return namedMatrix{kind, mixture.Dense{Rows: rows, Columns: columns, Values: values}}, err
}

// mixtureSuite times the solver with default settings on the peers' matrices and on other kinds.
func mixtureSuite(ctx context.Context, b *bench) error {
	var given []namedMatrix
	for _, m := range peerMatrices {
		matrix, err := b.peerMatrix(ctx, m.kind, m.rows, m.columns)
		if err != nil {
			return err
		}
		given = append(given, matrix)
	}
	if err := b.compareSolvers(ctx, "the matrices of make_inputs.py", given); err != nil {
		return err
	}
	return b.compareSolvers(ctx, "other simulated matrices", otherMatrices())
}

type solverLine struct{ Seconds, Gap float64 }

func (b *bench) compareSolvers(ctx context.Context, title string, matrices []namedMatrix) error {
	table := newResults("Mixture weights on "+title+"; ours is solve_seconds of `habitcast weights`",
		"matrix", "size", "ours (s)", "gap", "mixsqp (s)", "gap", "ratio", "newton_ref (s)", "gap", "ratio")
	var toMixsqp, toNewton []float64
	for _, m := range matrices {
		ours, mixsqp, newton, err := b.timeSolvers(ctx, m.Dense)
		if err != nil {
			return err
		}
		toMixsqp, toNewton = append(toMixsqp, mixsqp.Seconds/ours.Seconds), append(toNewton, newton.Seconds/ours.Seconds)
		table.row(m.name, m.size(), ours.Seconds, ours.Gap, mixsqp.Seconds, mixsqp.Gap, mixsqp.Seconds/ours.Seconds,
			newton.Seconds, newton.Gap, newton.Seconds/ours.Seconds)
	}
	table.row("geometric mean", "", "", "", "", "", stat.GeometricMean(toMixsqp, nil), "", "", stat.GeometricMean(toNewton, nil))
	return table.print()
}

// timeSolvers gives each solver a fresh process, and leaves reading out of its time. It takes the
// median of three runs, except of mixsqp, which runs once with its default settings.
func (b *bench) timeSolvers(ctx context.Context, m mixture.Dense) (ours, mixsqp, newton solverLine, err error) {
	raw, array := filepath.Join(b.work, "matrix.f64"), filepath.Join(b.work, "matrix.npy")
	defer os.Remove(raw)
	defer os.Remove(array)
	if err = errors.Join(writeFloats(raw, m.Values), writeNpy(array, m)); err != nil {
		return ours, mixsqp, newton, err
	}
	peer := func(args ...any) func() (solverLine, error) {
		return func() (solverLine, error) {
			lines, err := runPeer[solverLine](ctx, b, fmt.Sprint(args[0]), append([]any{raw, m.Rows, m.Columns}, args[1:]...)...)
			if err != nil {
				return solverLine{}, err
			}
			return lines[0], nil
		}
	}
	ours, oursErr := medianRun(3, func() (solverLine, error) { return b.timeWeights(ctx, array) })
	newton, newtonErr := medianRun(3, peer("peers/newton_ref.py"))
	mixsqp, mixsqpErr := medianRun(1, peer("peers/mixsqp.R", "default"))
	return ours, mixsqp, newton, errors.Join(oursErr, newtonErr, mixsqpErr)
}

func (b *bench) timeWeights(ctx context.Context, path string) (solverLine, error) {
	used, err := b.habitcast(ctx, "weights", path, "--json")
	if err != nil {
		return solverLine{}, err
	}
	var summary struct {
		Seconds float64 `json:"solve_seconds"`
		Gap     float64
	}
	err = json.Unmarshal(used.Output, &summary)
	return solverLine(summary), err
}

func medianRun(runs int, run func() (solverLine, error)) (line solverLine, err error) {
	lines := make([]solverLine, runs)
	for i := range lines {
		if lines[i], err = run(); err != nil {
			return line, err
		}
	}
	slices.SortFunc(lines, func(a, b solverLine) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return lines[runs/2], nil
}

func writeNpy(path string, m mixture.Dense) error {
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", m.Rows, m.Columns)
	raw, err := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", header), binary.LittleEndian, m.Values)
	if err != nil {
		return err
	}
	return os.WriteFile(path, raw, 0o644)
}

// emSuite times the default method beside our own EM, on the data of Takahashi (2014).
func emSuite(ctx context.Context, _ *bench) error {
	table := newResults("Mixture weights: Newton to gap 1e-8, EM to gap 1e-4, and the pairwise method to where it stops",
		"data", "size", "Newton (s)", "support", "EM (s)", "iterations", "ratio", "pairwise (s)", "gap")
	for _, m := range figureMatrices() {
		var seconds [3]float64
		var solved [3]mixture.Result
		for i, options := range []mixture.Options{{}, {Method: mixture.EM, Tolerance: 1e-4}, {Method: mixture.Pairwise}} {
			var err error
			seconds[i], err = medianSeconds([]int{5, 1, 1}[i], func() error {
				solved[i], err = mixture.Solve(ctx, m.Dense, options)
				return err
			})
			if err != nil {
				return err
			}
			if options.Method != mixture.Pairwise && solved[i].Stop != mixture.Converged {
				return fmt.Errorf("%s on %s: %s at gap %g", options.Method, m.name, solved[i].Stop, solved[i].Gap)
			}
		}
		support := len(slices.DeleteFunc(solved[0].Weights, func(weight float64) bool { return weight == 0 }))
		table.row(m.name, m.size(), seconds[0], support, seconds[1], solved[1].Iterations, seconds[1]/seconds[0], seconds[2], solved[2].Gap)
	}
	return table.print()
}
