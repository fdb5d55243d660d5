package customers

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// groupModel is the collective factor of Takahashi (2014), section 5.2, for one response. A member's
// log rate gains Intercept + Deviations·features + Couplings·moods, where a group's moods say how
// far its responses of the last few days ran above or below what the individual model expected.
// Own rates already hold a group's level, so the intercept only keeps the rest from changing it.
type groupModel struct {
	membership
	Groups []group
}

// membership says who is in which group.
type membership struct {
	Count   int
	Users   []string // sorted; with a single group it is empty, and everybody is in that group
	Members []uint8
}

type group struct {
	Intercept float64
	// Level is the part of the intercept that makes up for the deviations.
	Level      float64
	Deviations []float64
	Couplings  []float64 // for each group and mood window
	// Highest is the highest factor of any fitted day. The feedback may not take it further.
	Highest float64
	// Observed and Expected are the group's weekly totals, up to the end of the data.
	Observed, Expected []float64
}

const noGroup = -1

func (m *membership) of(user string) int {
	if m.Count == 1 {
		return 0
	}
	if at, found := slices.BinarySearch(m.Users, user); found {
		return int(m.Members[at])
	}
	return noGroup
}

// moodWindows are in days, rising.
var moodWindows = []int{1, 2, 4, 7}

const moodMemory = 7

// fillMoods writes the moods of all groups at the start of a day, given their ledgers with the
// calendar. A mood is near log(observed/expected), but stays within ±2, and near 0 on few events.
func fillMoods(moods []float64, ledgers []ledger, today int) {
	const doubtEvents = 4
	for g, l := range ledgers {
		observed, expected, back := 0.0, 0.0, 1
		for w, window := range moodWindows {
			for ; back <= min(window, today); back++ {
				observed, expected = observed+l.Observed[today-back], expected+l.Expected[today-back]
			}
			moods[g*len(moodWindows)+w] = 2 * (observed - expected) / (observed + expected + doubtEvents)
		}
	}
}

// moodsByDay returns a row of moods for each day of the ledgers.
func moodsByDay(ledgers []ledger) vec.Matrix {
	moods := vec.NewMatrix(len(ledgers[0].Observed), len(ledgers)*len(moodWindows))
	for d := range moods.Rows {
		fillMoods(moods.Row(d), ledgers, d)
	}
	return moods
}

func (g *group) factor(moods []float64) float64 {
	return math.Exp(g.Intercept + vec.Dot(g.Couplings, moods))
}

func (m *groupModel) hasDeviations() bool {
	return slices.ContainsFunc(m.Groups, func(g group) bool { return g.Deviations != nil })
}

// simpler returns the groups with their couplings alone, or nil if that is all they have.
func (m *groupModel) simpler() *groupModel {
	if !m.hasDeviations() {
		return nil
	}
	coupled := &groupModel{m.membership, slices.Clone(m.Groups)}
	for i := range coupled.Groups {
		g := &coupled.Groups[i]
		g.Deviations, g.Intercept, g.Highest, g.Level = nil, g.Intercept-g.Level, g.Highest/math.Exp(g.Level), 0
	}
	return coupled
}

// factors returns each group's factor on each day, given the moods of those days.
func (m *groupModel) factors(moods vec.Matrix) [][]float64 {
	factors := make([][]float64, len(m.Groups))
	for g := range m.Groups {
		for d := range moods.Rows {
			factors[g] = append(factors[g], m.Groups[g].factor(moods.Row(d)))
		}
	}
	return factors
}

// withCalendar returns the warp of each group's daily factors times the calendar's.
func withCalendar(calendar []float64, groups [][]float64) (warps []*warp) {
	both := make([]float64, len(calendar))
	for _, factors := range groups {
		vec.Mul(both, calendar, factors)
		warps = append(warps, newWarp(both))
	}
	return warps
}

// feedback simulates the groups' daily totals onward from their recent ledgers, each day's moods
// driving the next, and returns the mean factor of each group on each day. The ledgers are without
// the calendar, whose factors cover their days and those to come.
func (m *groupModel) feedback(recent []ledger, calendar []float64, seed uint64) [][]float64 {
	const scenarios, settlingDays, leastFactor = 32, 6 * moodMemory, 1e-9
	past, source := len(recent[0].Observed), rand.NewPCG(seed, 0)
	days := min(len(calendar), past+settlingDays)
	ledgers, means := make([]ledger, len(recent)), make([][]float64, len(recent))
	for g, l := range recent {
		level := vec.Sum(l.Expected) / float64(max(past, 1))
		ahead := ledger{Observed: make([]float64, days-past), Expected: slices.Repeat([]float64{level}, days-past)}
		ledgers[g], means[g] = l.followedBy(ahead, period{}).scaled(calendar[:days]), make([]float64, len(calendar)-past)
	}
	moods := make([]float64, len(m.Groups[0].Couplings))
	for range scenarios {
		for d := past; d < days; d++ {
			fillMoods(moods, ledgers, d)
			for g, l := range ledgers {
				factor := min(max(m.Groups[g].factor(moods), leastFactor), m.Groups[g].Highest)
				means[g][d-past] += factor / scenarios
				if mean := factor * math.Exp(-m.Groups[g].Level) * l.Expected[d]; mean > 0 {
					l.Observed[d] = distuv.Poisson{Lambda: mean, Src: source}.Rand()
				}
			}
		}
	}
	// Members' own windows and rates soon take up a lasting change, so the groups' part of it must fade.
	for g, mean := range means {
		neutral := math.Exp(m.Groups[g].Level)
		for d := range mean {
			if mean[d] == 0 {
				mean[d] = neutral
			}
			mean[d] = neutral * math.Pow(mean[d]/neutral, math.Exp(-float64(d)/moodMemory))
		}
	}
	return means
}

// groupFactors looks at each group's last days in the cohorts' past, and follows the feedback over a period.
func (p *parameters) groupFactors(ctx context.Context, cohorts shard.Source[cohort], during period, seed uint64) ([][][]float64, error) {
	past, factors := p.past(during.From), make([][][]float64, len(p.Responses))
	for response, c := range courses(p.Responses, past) {
		model := p.Responses[response]
		if model.Groups == nil {
			continue
		}
		blocks := shard.Map(cohorts, cohortBlocks{})
		ledgers, err := sumLedgers(ctx, blocks, groupLedgerPass{During: past, Course: c, Members: &model.Groups.membership}, model.Groups.Count)
		if err != nil {
			return nil, err
		}
		factors[response] = model.factorsAfter(ledgers, during, seed)
	}
	return factors, nil
}

// factorsAfter follows the groups' feedback over a period, from their ledgers up to its start.
func (m *responseModel) factorsAfter(ledgers []ledger, during period, seed uint64) [][]float64 {
	days, recent := len(ledgers[0].Observed), make([]ledger, len(ledgers))
	kept := min(moodMemory, days)
	for g, l := range ledgers {
		recent[g] = ledger{Observed: l.Observed[days-kept:], Expected: l.Expected[days-kept:]}
	}
	return m.Groups.feedback(recent, m.Calendar.factors(period{during.From - int64(kept)*day, during.To}), seed)
}
