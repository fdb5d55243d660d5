package lp

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/vec"
)

// textbook is: maximise 3x + 5y with x ≤ 4, 2y ≤ 12 and 3x + 2y ≤ 18.
func textbook() *Program {
	p := new(Program)
	first, second, both := p.AddRow(0, AtMost, 4), p.AddRow(1, AtMost, 12), p.AddRow(Linking, AtMost, 18)
	p.AddColumn(0, 3, Entry{first, 1}, Entry{both, 3})
	p.AddColumn(1, 5, Entry{second, 2}, Entry{both, 2})
	return p
}

func TestValuesAndPrices(t *testing.T) {
	solution, err := textbook().Solve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := append(append([]float64{solution.Objective}, solution.Values...), solution.Prices...)
	for i, want := range []float64{36, 2, 6, 0, 1.5, 1} {
		if math.Abs(got[i]-want) > 1e-7 {
			t.Fatalf("objective, values and prices are %v", got)
		}
	}
}

func TestProgramsWithoutSolution(t *testing.T) {
	infeasible, unbounded, misplaced := textbook(), textbook(), textbook()
	infeasible.AddColumn(0, 0, Entry{0, 1}, Entry{infeasible.AddRow(0, AtLeast, 4.001), 1})
	unbounded.AddColumn(0, 1, Entry{0, -1})
	misplaced.AddColumn(1, 1, Entry{0, 1})
	if _, err := infeasible.Solve(t.Context()); !errors.Is(err, ErrInfeasible) {
		t.Errorf("infeasible: %v", err)
	}
	if _, err := unbounded.Solve(t.Context()); !errors.Is(err, ErrUnbounded) {
		t.Errorf("unbounded: %v", err)
	}
	if _, err := misplaced.Solve(t.Context()); err == nil {
		t.Error("a column reached an earlier period")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := textbook().Solve(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestMPS(t *testing.T) {
	p := textbook()
	column := p.AddColumn(0, 0.1)
	p.AddFlow(column, p.AddRow(1, Equal, 0), vec.View(1, 1, []float64{-0.25}))
	var text strings.Builder
	if err := p.WriteMPS(&text); err != nil {
		t.Fatal(err)
	}
	const want = "NAME habitcast OBJSENSE MAX ROWS N GAIN L R0 L R1 L R2 E R3 COLUMNS C0 GAIN 3 C0 R0 1 C0 R2 3 " +
		"C1 GAIN 5 C1 R1 2 C1 R2 2 C2 GAIN 0.1 C2 R3 -0.25 RHS BOUND R0 4 BOUND R1 12 BOUND R2 18 ENDATA"
	if got := strings.Join(strings.Fields(text.String()), " "); got != want {
		t.Errorf("got %s", got)
	}
}

// decisionProcess is a Markov decision process in which action a costs a, under one budget.
type decisionProcess struct {
	periods, states, actions int
	initial, rewards         []float64
	outflow                  vec.Matrix // minus the transition probabilities
	budget                   float64
}

func randomProcess(random *rand.Rand, periods, states, actions int, population float64) decisionProcess {
	d := decisionProcess{periods: periods, states: states, actions: actions, outflow: vec.NewMatrix(states*actions, states)}
	for range states {
		d.initial = append(d.initial, float64(random.IntN(3))*population/float64(states))
	}
	for i := range d.outflow.Rows {
		d.rewards = append(d.rewards, float64(random.IntN(8))) // ties make it degenerate
		for range 8 {
			d.outflow.Row(i)[random.IntN(states)] -= 1.0 / 8
		}
	}
	d.budget = float64(random.IntN(4)) * population * float64(periods) / 8
	return d
}

func (d decisionProcess) program() *Program {
	p := new(Program)
	budget := p.AddRow(Linking, AtMost, d.budget)
	for period := range d.periods {
		spent, first := p.AddRow(period, Equal, 0), len(p.rows)
		for _, people := range d.initial {
			if period > 0 {
				people = 0
			}
			p.AddRow(period, Equal, people)
		}
		if period > 0 {
			p.AddFlow(len(p.columns)-len(d.rewards), first, d.outflow)
		}
		p.AddColumn(period, 0, Entry{spent, -1}, Entry{budget, 1})
		for i, reward := range d.rewards {
			p.AddColumn(period, reward, Entry{first + i/d.actions, 1}, Entry{spent, float64(i % d.actions)})
		}
	}
	return p
}

// bound is the Lagrangian bound at a price, by dynamic programming. At the right price it is the optimum.
func (d decisionProcess) bound(price float64) float64 {
	values := make([]float64, d.states)
	for range d.periods {
		earlier := make([]float64, d.states)
		for i, reward := range d.rewards {
			earlier[i/d.actions] = max(earlier[i/d.actions], reward-price*float64(i%d.actions)-vec.Dot(d.outflow.Row(i), values))
		}
		values = earlier
	}
	return vec.Dot(values, d.initial) + price*d.budget
}

func TestAgreesWithDynamicProgramming(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		d := randomProcess(random, 1+random.IntN(8), 1+random.IntN(45), 1+random.IntN(4), math.Pow(10, 1+6*random.Float64()))
		p := d.program()
		solution, err := p.Solve(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		if bound := d.bound(solution.Prices[0]); math.Abs(bound-solution.Objective) > 1e-7*(1+bound)+1e-9*vec.Sum(d.initial) {
			t.Fatalf("the objective is %v, and the bound at its price %v", solution.Objective, bound)
		}
		sums := make([]float64, len(p.rows))
		p.multiply(sums, solution.Values)
		for i, r := range p.rows {
			if over := (sums[i] - r.bound) / (1 + vec.Sum(d.initial)); over > 1e-7 || r.sense == Equal && over < -1e-7 {
				t.Fatalf("row %d sums to %v, and its bound is %v", i, sums[i], r.bound)
			}
		}
	})
}

func BenchmarkYearOfWeeks(b *testing.B) {
	p := randomProcess(rand.New(rand.NewPCG(1, 1)), 52, 192, 6, 1e4).program()
	for b.Loop() {
		solution, err := p.Solve(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(solution.Iterations), "iterations")
	}
}
