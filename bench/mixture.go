package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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

// mixsqp needs many minutes for some matrices, so it is stopped after patience, plus time to load.
const patience, loadingTime = 20 * time.Second, 5 * time.Second

// atLeast marks a figure that rests on a run that was stopped.
func (l solverLine) atLeast(figure float64) any {
	if math.IsNaN(l.Gap) {
		return fmt.Sprintf("> %.0f", figure)
	}
	return figure
}

func (b *bench) compareSolvers(ctx context.Context, title string, matrices []namedMatrix) error {
	table := newResults("Mixture weights on "+title+"; ours is solve_seconds of `habitcast weights`",
		"matrix", "size", "ours (s)", "gap", "mixsqp (s)", "gap", "ratio", "newton_ref (s)", "gap", "ratio")
	var toNewton []float64
	for _, m := range matrices {
		ours, mixsqp, newton, err := b.timeSolvers(ctx, m.Dense)
		if err != nil {
			return err
		}
		toNewton = append(toNewton, newton.Seconds/ours.Seconds)
		table.row(m.name, m.size(), ours.Seconds, ours.Gap,
			mixsqp.atLeast(mixsqp.Seconds), strings.Replace(fmt.Sprintf("%.3g", mixsqp.Gap), "NaN", "stopped", 1), mixsqp.atLeast(mixsqp.Seconds/ours.Seconds),
			newton.Seconds, newton.Gap, newton.Seconds/ours.Seconds)
	}
	table.row("geometric mean", "", "", "", "", "", "", "", "", stat.GeometricMean(toNewton, nil))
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
	if ours, err = medianRun(func() (solverLine, error) { return b.timeWeights(ctx, array) }); err != nil {
		return ours, mixsqp, newton, err
	}
	newton, err = medianRun(func() (solverLine, error) { return b.timePeer(ctx, "peers/newton_ref.py", raw, m.Rows, m.Columns) })
	if err != nil {
		return ours, mixsqp, newton, err
	}
	limited, cancel := context.WithTimeout(ctx, patience+loadingTime)
	defer cancel()
	mixsqp, err = b.timePeer(limited, "peers/mixsqp.R", raw, m.Rows, m.Columns, "default")
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return ours, solverLine{patience.Seconds(), math.NaN()}, newton, nil
	}
	return ours, mixsqp, newton, err
}

func (b *bench) timePeer(ctx context.Context, script string, args ...any) (solverLine, error) {
	lines, err := runPeer[solverLine](ctx, b, script, args...)
	if err != nil {
		return solverLine{}, err
	}
	return lines[0], nil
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

func medianRun(run func() (solverLine, error)) (line solverLine, err error) {
	const runs = 3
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
