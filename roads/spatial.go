package roads

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
	"github.com/habitcast/habitcast/roads/network"
)

// spatial is the dissertation's estimator for one slot (equation 4.1). Its first basis density is
// φ₀, which belongs to no link. A slot with too few samples has no densities.
type spatial struct {
	Bases []base
	// Each basis density has a link, an importance λ, and the terms from its start to the next one's.
	Links       []network.Link
	Importances []float64
	Starts      []int32
	// A term gives a base its weight θ.
	Terms   []int32
	Weights []float64
	// Gap is the certificate of the importances.
	Gap float64
}

func (s *spatial) addDensity(link network.Link, terms []int32, weights []float64) {
	if s.Starts == nil {
		s.Starts = []int32{0}
	}
	s.Links, s.Terms, s.Weights = append(s.Links, link), append(s.Terms, terms...), append(s.Weights, weights...)
	s.Starts = append(s.Starts, int32(len(s.Terms)))
}

func (s *spatial) density(i int) (terms []int32, weights []float64) {
	return s.Terms[s.Starts[i]:s.Starts[i+1]], s.Weights[s.Starts[i]:s.Starts[i+1]]
}

func (s *spatial) valid(links int) bool {
	if len(s.Links) == 0 {
		return true
	}
	return len(s.Importances) == len(s.Links) && len(s.Starts) == len(s.Links)+1 && s.Starts[0] == 0 && slices.IsSorted(s.Starts) &&
		int(s.Starts[len(s.Links)]) == len(s.Terms) && len(s.Weights) == len(s.Terms) &&
		allBelow(s.Terms, len(s.Bases)) && allBelow(s.Links[1:], links) && !slices.ContainsFunc(s.Bases, func(b base) bool { return !b.valid() })
}

// spatialSettings say how the estimator of a slot is fitted.
type spatialSettings struct {
	Basis     Basis
	Objective Objective
	Bandwidth float64 // r
	Spread    float64 // β
	// Rehearse leaves out the validation trips, and is content with a looser gap.
	Rehearse bool
	// Least is the fewest samples with which a slot gets an estimator.
	Least int
}

// slotMask has a bit for each slot.
type slotMask uint64

const allSlots slotMask = 1<<slots - 1

func (m slotMask) has(slot int) bool { return m>>slot&1 != 0 }

// spatialPass fits the estimator of each chosen slot.
type spatialPass struct {
	spatialSettings
	chosen slotMask
	graph  *linkGraph
}

func (p spatialPass) Run(ctx context.Context, part slotShard) (spatial, error) {
	if !p.chosen.has(part.slot) {
		return spatial{}, nil
	}
	tolerance := 1e-4
	if p.Rehearse {
		part.observations, _ = splitHeld(part.observations)
		tolerance = 1e-2
	}
	if len(part.observations) < p.Least {
		return spatial{}, nil
	}
	all, err := p.fitDensities(ctx, part.observations)
	if err != nil {
		return spatial{}, err
	}
	problem, masses := p.importanceProblem(all, part.observations)
	problem.Options.Method, problem.Options.Tolerance = mixture.Sweeps, tolerance
	result, err := mixture.Solve(ctx, problem.Likelihoods, problem.Options)
	if err != nil {
		return spatial{}, err
	}
	return all.weighted(result, masses), nil
}

// weighted keeps the densities that have importance. φ₀ keeps a trace, for links out of all reach.
func (s *spatial) weighted(result mixture.Result, masses []float64) spatial {
	kept, places := spatial{Gap: result.Gap}, map[int32]int32{}
	result.Weights[0] = max(result.Weights[0], 1e-12)
	for i, share := range result.Weights {
		if share == 0 {
			continue
		}
		terms, weights := s.density(i)
		terms = slices.Clone(terms)
		for j, term := range terms {
			if _, known := places[term]; !known {
				places[term], kept.Bases = int32(len(kept.Bases)), append(kept.Bases, s.Bases[term])
			}
			terms[j] = places[term]
		}
		kept.addDensity(s.Links[i], terms, weights)
		kept.Importances = append(kept.Importances, share/masses[i])
	}
	return kept
}

// fitDensities fits φ₀ and a density for each link with two or more samples (section 4.2).
func (p spatialPass) fitDensities(ctx context.Context, observations []observation) (*spatial, error) {
	const fewSingles, mostSamples, leastDeviation = 100, 20_000, 0.05
	links, groups := []network.Link{noLink}, [][]float64{nil}
	for _, run := range linkRuns(observations) {
		if len(run) == 1 {
			groups[0] = append(groups[0], float64(run[0].LogPace))
		} else {
			links, groups = append(links, run[0].Link), append(groups, logPaces(thinned(run, mostSamples)))
		}
	}
	if len(groups[0]) < fewSingles {
		groups[0] = logPaces(observations)
	}
	groups[0] = thinned(groups[0], mostSamples)
	s := &spatial{}
	if p.Basis.isMixed() {
		s.Bases = fundamentals(logPaces(observations), p.Basis.isGamma(), p.Bandwidth)
		return s, s.mixDensities(ctx, links, groups)
	}
	for i, group := range groups {
		s.Bases = append(s.Bases, fitBase(group, p.Basis.isGamma(), leastDeviation))
		s.addDensity(links[i], []int32{int32(i)}, []float64{1})
	}
	return s, nil
}

func logPaces(observations []observation) []float64 {
	values := make([]float64, len(observations))
	for i, o := range observations {
		values[i] = float64(o.LogPace)
	}
	return values
}

// fundamentals sorts the log paces and fits a base to each of 100 sliding windows, or to fewer if
// there are not 20 samples for each (section 4.2.2).
func fundamentals(values []float64, isGamma bool, bandwidth float64) []base {
	const leastDeviation = 0.01
	slices.Sort(values)
	bases := make([]base, min(max(len(values)/20, 1), 100))
	window := min(int(math.Round(bandwidth*float64(len(values))/float64(len(bases)))), len(values))
	for i := range bases {
		start := i * (len(values) - window) / max(len(bases)-1, 1)
		bases[i] = fitBase(values[start:start+window], isGamma, leastDeviation)
	}
	return bases
}

// mixDensities solves equation 4.6 for each group of log paces.
func (s *spatial) mixDensities(ctx context.Context, links []network.Link, groups [][]float64) error {
	const batch = 1024
	for from := 0; from < len(groups); from += batch {
		var problems []mixture.Problem
		for _, group := range groups[from:min(from+batch, len(groups))] {
			values := make([]float64, len(group)*len(s.Bases))
			for row, x := range group {
				s.fillLogDensities(values[row*len(s.Bases):], x)
			}
			problems = append(problems, mixture.Problem{
				Likelihoods: mixture.Dense{Rows: len(group), Columns: len(s.Bases), Values: values, Log: true},
				Options:     mixture.Options{Tolerance: 1e-4},
			})
		}
		results, err := mixture.SolveAll(ctx, problems)
		if err != nil {
			return err
		}
		for i, result := range results {
			var terms []int32
			var weights []float64
			for term, weight := range result.Weights {
				if weight > 0 {
					terms, weights = append(terms, int32(term)), append(weights, weight)
				}
			}
			s.addDensity(links[from+i], terms, weights)
		}
	}
	return nil
}

func (s *spatial) fillLogDensities(dst []float64, x float64) {
	pace := math.Exp(x)
	for i := range s.Bases {
		dst[i] = max(s.Bases[i].logDensity(x, pace), -500)
	}
}

// importanceProblem returns problem 4.11 or 4.12, and the mean similarity of each basis density to
// the samples, by which its weight is divided to give λ.
func (p spatialPass) importanceProblem(s *spatial, observations []observation) (problem mixture.Problem, masses []float64) {
	table, masses := mixture.Sparse{Columns: len(s.Links), Starts: []int{0}}, make([]float64, len(s.Links))
	columns := make([]int32, len(p.graph.starts))
	for column, link := range s.Links[1:] {
		columns[link] = int32(column + 1)
	}
	var reached, similar []tie // in similar, a tie's link is a column
	var fundamental []float64
	if p.Basis.isMixed() {
		fundamental = make([]float64, len(s.Bases))
	}
	for _, run := range linkRuns(observations) {
		reached, similar = p.graph.kernelRow(reached, run[0].Link, p.Spread), append(similar[:0], tie{0, 1})
		for _, t := range reached {
			if column := columns[t.link]; column > 0 {
				similar = append(similar, tie{network.Link(column), t.weight})
			}
		}
		slices.SortFunc(similar, func(a, b tie) int { return cmp.Compare(a.link, b.link) })
		weight := p.Objective.weight(len(run))
		for _, t := range similar {
			masses[t.link] += weight * float64(len(run)) * t.weight
		}
		for _, o := range run {
			s.appendRow(&table, similar, float64(o.LogPace), fundamental)
			problem.Options.RowWeights = append(problem.Options.RowWeights, weight)
		}
	}
	total := masses[0]
	for column := range masses {
		masses[column] /= total
	}
	for i, column := range table.Indices {
		table.Values[i] /= masses[column]
	}
	problem.Likelihoods = table
	return problem, masses
}

// appendRow adds K × φ of one sample. Cells far below the row's largest are left out.
func (s *spatial) appendRow(table *mixture.Sparse, similar []tie, x float64, fundamental []float64) {
	const negligible = 1e-7
	if fundamental != nil {
		s.fillLogDensities(fundamental, x)
		vec.Exp(fundamental, fundamental)
	}
	start, pace, largest := len(table.Values), math.Exp(x), 0.0
	for _, t := range similar {
		density := 0.0
		if terms, weights := s.density(int(t.link)); fundamental == nil {
			density = math.Exp(max(s.Bases[terms[0]].logDensity(x, pace), -500))
		} else {
			for i, term := range terms {
				density += weights[i] * fundamental[term]
			}
		}
		table.Values, largest = append(table.Values, t.weight*density), max(largest, t.weight*density)
	}
	row := table.Values[start:]
	table.Values = table.Values[:start]
	for i, value := range row {
		if value >= negligible*largest {
			table.Values, table.Indices = append(table.Values, value), append(table.Indices, int32(similar[i].link))
		}
	}
	table.Starts = append(table.Starts, len(table.Values))
}
