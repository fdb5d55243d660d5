// Package budgets makes up allocation problems, for tests and benchmarks.
package budgets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/vec"
)

// Shape is the size of a problem.
type Shape struct {
	Periods, Segments, Groups, Channels int
	Population                          float64
	// Flow moves customers between groups.
	Flow bool
	// Degenerate makes gains tie, groups empty and limits repeat.
	Degenerate bool
}

// RandomShape returns a small shape with a population from 10 to 10 million.
func RandomShape(random *rand.Rand) Shape {
	segments := 1 + random.IntN(3)
	return Shape{
		Periods: 1 + random.IntN(13), Segments: segments, Groups: segments * (1 + random.IntN(8)), Channels: 1 + random.IntN(5),
		Population: math.Round(math.Pow(10, 1+6*random.Float64())), Flow: random.IntN(4) > 0, Degenerate: random.IntN(3) == 0,
	}
}

type maker struct {
	Shape
	*rand.Rand
	problem *budget.Problem
	// witness is whole contacts that the customers allow, and around which the limits are set.
	witness budget.Grid
}

// New returns a problem whose limits some whole contacts are known to keep, if it has no flow.
func New(random *rand.Rand, shape Shape) *budget.Problem {
	m := maker{Shape: shape, Rand: random, problem: &budget.Problem{Segments: shape.Segments, Discount: 1}}
	if m.IntN(2) == 0 {
		m.problem.Discount = 0.99
	}
	m.addTariffs()
	m.addGroups()
	if shape.Flow {
		m.addFlow()
	}
	for range m.IntN(7) {
		m.addBudget()
	}
	if m.IntN(3) == 0 {
		m.addChanges()
	}
	return m.problem
}

// AddConflict adds a ceiling on everything, and a floor that lies above it by a shortfall.
func AddConflict(p *budget.Problem, ceiling, shortfall float64) {
	all := budget.Limit{
		Name: "ceiling", Bound: ceiling, Weights: slices.Repeat([]float64{1}, p.Periods()),
		Segments: budget.All(p.Segments), Channels: budget.All(p.Channels()),
	}
	floor := all
	floor.Name, floor.Floor, floor.Bound = "floor", true, ceiling+shortfall
	p.Limits = append(p.Limits, all, floor)
}

func (m *maker) value(typical float64) float64 {
	if m.Degenerate {
		return typical * float64(1+m.IntN(2))
	}
	return typical * math.Exp(m.NormFloat64())
}

func (m *maker) addTariffs() {
	tariffs := make([]budget.Tariff, m.Channels)
	for channel := range tariffs {
		tier := budget.Tier{Cost: m.value([]float64{0.05, 1, 5}[channel%3])}
		for range 1 + m.IntN(2)*m.IntN(3) {
			tariffs[channel] = append(tariffs[channel], tier)
			tier = budget.Tier{Above: tier.Above + math.Ceil(m.Population*m.Float64()/8), Cost: tier.Cost * (1 + m.Float64())}
		}
	}
	for range m.Periods {
		if m.IntN(5) == 0 {
			tariffs = slices.Clone(tariffs)
			tariffs[0] = budget.Tariff{{Cost: m.value(0.05)}}
		}
		m.problem.Tariffs = append(m.problem.Tariffs, tariffs)
	}
}

func (m *maker) addGroups() {
	sizes := make([]float64, m.Groups)
	for i := range sizes {
		if sizes[i] = m.value(1); m.Degenerate && i > 0 && m.IntN(3) == 0 {
			sizes[i] = 0
		}
	}
	m.witness = m.problem.NewGrid()
	for period := range m.Periods {
		groups := make([]budget.Group, m.Groups)
		for i, size := range sizes {
			g := budget.Group{Segment: i % m.Segments, Size: math.Round(size / vec.Sum(sizes) * m.Population), Base: m.value(5)}
			for channel, tariff := range m.problem.Tariffs[period] {
				g.Gains = append(g.Gains, m.value(tariff[0].Cost)-tariff[0].Cost*float64(m.IntN(2)))
				m.witness[period][g.Segment][channel] += math.Floor(g.Size * m.Float64() / float64(m.Channels))
			}
			groups[i] = g
		}
		m.problem.Groups = append(m.problem.Groups, groups)
	}
}

func (m *maker) addFlow() {
	flow := &budget.Flow{Transitions: vec.NewMatrix(m.Groups*(m.Channels+1), m.Groups)}
	for i := range flow.Transitions.Rows {
		row := flow.Transitions.Row(i)
		row[i/(m.Channels+1)] = 0.5
		for range 4 {
			row[m.IntN(m.Groups)] += 0.125
		}
	}
	relaxation := math.Pow(10, float64(m.IntN(6)))
	for _, group := range m.problem.Groups[0] {
		flow.Penalties = append(flow.Penalties, relaxation*m.Population/math.Sqrt(1+group.Size))
	}
	m.problem.Flow = flow
}

func (m *maker) subset(count int) budget.Set {
	if m.IntN(2) == 0 {
		return budget.All(count)
	}
	return 1 + budget.Set(m.Uint64N(uint64(budget.All(count))))
}

func (m *maker) addBudget() {
	l := budget.Limit{First: m.IntN(2) * m.IntN(m.Periods), Segments: m.subset(m.Segments), Channels: m.subset(m.Channels)}
	l.Name, l.Weights = fmt.Sprint("budget ", len(m.problem.Limits)), slices.Repeat([]float64{1}, 1+m.IntN(m.Periods-l.First))
	spend := m.problem.Value(&l, m.witness)
	for _, l.Floor = range [][]bool{{true}, {false}, {true, false}}[m.IntN(3)] {
		if l.Bound = spend * (1.02 + m.Float64()/4); l.Floor {
			l.Bound = spend * (0.98 - m.Float64()/4)
		}
		if m.problem.Limits = append(m.problem.Limits, l); m.Degenerate {
			m.problem.Limits = append(m.problem.Limits, l)
		}
	}
}

func (m *maker) addChanges() {
	rise := budget.Limit{Name: "change", Bound: 1, Weights: []float64{-1, 1}, Segments: m.subset(m.Segments), Channels: m.subset(m.Channels)}
	for rise.First = range m.Periods - 1 {
		rise.Bound = max(rise.Bound, 1.1*math.Abs(m.problem.Value(&rise, m.witness)))
	}
	for rise.First = range m.Periods - 1 {
		fall := rise
		fall.Floor, fall.Bound = true, -rise.Bound
		m.problem.Limits = append(m.problem.Limits, rise, fall)
	}
}
