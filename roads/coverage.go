package roads

import (
	"cmp"
	"math"
	"slices"

	"github.com/habitcast/habitcast/table"
)

// ArrivalScore says how well the times of whole trips were predicted from their routes and departures.
type ArrivalScore struct {
	// Group is "all", "short" or "long".
	Group string `json:"group"`
	Trips int    `json:"trips"`
	// MedianError is the mean distance in seconds from the predicted median.
	MedianError float64 `json:"mean_absolute_error_seconds"`
	// Pinball is the mean quantile loss in seconds, over p5, p25, p50, p75 and p95.
	Pinball   float64    `json:"pinball_seconds"`
	Intervals []Coverage `json:"intervals"`
}

// Coverage is the share of trips inside a central interval.
type Coverage struct {
	Claimed float64 `json:"claimed"`
	Covered float64 `json:"covered"`
	// Independent is the share for a log-normal with the summed means and variances of the links.
	Independent float64 `json:"covered_if_links_independent"`
}

// reportedChances are the quantiles that tables give of a trip.
var reportedChances = []float64{0.05, 0.25, 0.5, 0.75, 0.95}

type tripOutcome struct {
	metres, medianError, pinball float64
	// The chances that the two distributions gave of a time up to the true one.
	rank, independentRank float64
}

func (m *Model) scoreArrivals(trips [][]sample) []ArrivalScore {
	outcomes := make([]tripOutcome, len(trips))
	for i, trip := range trips {
		sums, seconds, o := routeSums{start: trip[0].when()}, 0.0, &outcomes[i]
		for _, s := range trip {
			sums.add(m.net, m.saved.Timetable, s.Link, float64(s.Metres), m.sharing(s.Link))
			o.metres, seconds = o.metres+float64(s.Metres), seconds+s.Seconds
		}
		arrival, c := m.saved.Trips.arrival(sums), caseOf(sums)
		for _, chance := range reportedChances {
			late := seconds - arrival.Quantile(chance)
			o.pinball += max(chance*late, (chance-1)*late) / float64(len(reportedChances))
		}
		variance := math.Log1p(c.parts[0])
		o.medianError, o.rank = math.Abs(seconds-arrival.Quantile(0.5)), arrival.CDF(seconds)
		o.independentRank = normalCDF((math.Log(seconds) - c.logMean + variance/2) / math.Sqrt(variance))
	}
	slices.SortStableFunc(outcomes, func(a, b tripOutcome) int { return cmp.Compare(a.metres, b.metres) })
	half := len(outcomes) / 2
	return []ArrivalScore{arrivalScore("all", outcomes), arrivalScore("short", outcomes[:half]), arrivalScore("long", outcomes[half:])}
}

func arrivalScore(group string, outcomes []tripOutcome) ArrivalScore {
	score, trips := ArrivalScore{Group: group, Trips: len(outcomes)}, float64(max(len(outcomes), 1))
	for _, o := range outcomes {
		score.MedianError, score.Pinball = score.MedianError+o.medianError/trips, score.Pinball+o.pinball/trips
	}
	for _, claimed := range []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95} {
		var inside, independent float64
		for _, o := range outcomes {
			if math.Abs(o.rank-0.5) <= claimed/2 {
				inside++
			}
			if math.Abs(o.independentRank-0.5) <= claimed/2 {
				independent++
			}
		}
		score.Intervals = append(score.Intervals, Coverage{claimed, inside / trips, independent / trips})
	}
	return score
}

// Interval returns the coverage of the interval with a claim of 0.1, 0.2, …, 0.9 or 0.95.
func (s ArrivalScore) Interval(claimed float64) Coverage {
	for _, interval := range s.Intervals {
		if interval.Claimed == claimed {
			return interval
		}
	}
	return Coverage{}
}

// ArrivalTable returns the columns group, trips, inside_50, inside_80, inside_90, mean_absolute_error
// and pinball, for all, short and long trips.
func (e *Evaluation) ArrivalTable() *table.Table {
	result := table.New(table.Texts("group", []string{"all", "short", "long"}), table.Wholes("trips", []int{e.Arrivals[0].Trips, e.Arrivals[1].Trips, e.Arrivals[2].Trips}))
	for column, name := range []string{"inside_50", "inside_80", "inside_90", "mean_absolute_error", "pinball"} {
		values := make([]float64, len(e.Arrivals))
		for i, s := range e.Arrivals {
			values[i] = rounded([]float64{s.Interval(0.5).Covered, s.Interval(0.8).Covered, s.Interval(0.9).Covered, s.MedianError, s.Pinball}[column])
		}
		result.Columns = append(result.Columns, table.Numbers(name, values))
	}
	return result
}
