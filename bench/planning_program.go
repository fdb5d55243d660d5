package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/atomicfile"
	"github.com/habitcast/habitcast/internal/lp"
	"github.com/habitcast/habitcast/internal/simulated/budgets"
)

type highsLine struct {
	Peer, Status       string
	Seconds, Objective float64
}

// agreementSuite solves the programs of random scenarios, and has HiGHS solve their MPS files.
func agreementSuite(ctx context.Context, b *bench) error {
	const scenarios = 200
	var optimal, degenerate, infeasible, disagreements int
	worst := 0.0
	for seed := range uint64(scenarios) {
		random := rand.New(rand.NewPCG(seed, 1))
		shape := budgets.RandomShape(random)
		problem := budgets.New(random, shape)
		if seed%6 == 0 {
			budgets.AddConflict(problem, shape.Population/10, shape.Population*math.Pow(10, -1-3*random.Float64()))
		}
		allocation, err := problem.Solve(ctx)
		if err != nil {
			return fmt.Errorf("scenario %d: %w", seed, err)
		}
		ours, err := allocation.Program.Solve(ctx)
		lines, peerErr := b.highs(ctx, allocation.Program.WriteMPS)
		if peerErr != nil {
			return peerErr
		}
		theirs := lines[len(lines)-1]
		difference := math.Abs(ours.Objective-theirs.Objective) / max(1, math.Abs(theirs.Objective))
		switch {
		case errors.Is(err, lp.ErrInfeasible) && theirs.Status == "Infeasible":
			infeasible++
		case err == nil && theirs.Status == "Optimal" && difference <= 1e-7:
			if optimal, worst = optimal+1, max(worst, difference); shape.Degenerate {
				degenerate++
			}
		default:
			disagreements++
			fmt.Printf("scenario %d, %+v: ours %v (%v), HiGHS %v (%s)\n", seed, shape, ours.Objective, err, theirs.Objective, theirs.Status)
		}
	}
	table := newResults("Random scenarios beside HiGHS", "both optimal", "of them degenerate", "both infeasible", "disagree", "largest relative difference")
	table.row(optimal, degenerate, infeasible, disagreements, worst)
	return table.print()
}

// highs solves an MPS file by the interior-point method and then by the simplex method.
func (b *bench) highs(ctx context.Context, writeMPS func(io.Writer) error) ([]highsLine, error) {
	path := filepath.Join(b.work, "program.mps")
	defer os.Remove(path)
	if err := atomicfile.Write(ctx, path, writeMPS); err != nil {
		return nil, err
	}
	return runPeer[highsLine](ctx, b, "peers/highs.py", path)
}
