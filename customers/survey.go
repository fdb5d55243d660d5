package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// survey is what must be known of a log before its states can be computed.
type survey struct {
	Customers                  int
	Resolution                 int64 // the largest divisor of a day that all times are multiples of
	First, Last, FirstResponse int64
	Types                      []typeSurvey
	// ResponseTimes is an even sample of the times of responses after each customer's arrival.
	// It has only the start of a burst, which could otherwise shrink the held-out time to its own days.
	ResponseTimes []int64
}

// typeSurvey counts the rows of one event type.
type typeSurvey struct {
	Rows               int
	Echoes             int // rows that come minutes after another of their type
	Twins              int // rows at the same time as another of their type
	Positive, Negative sizeSurvey
	Peaks              sizeSurvey // of each customer's most responses in a day
}

// sizeSurvey describes the amounts of one sign, without that sign.
type sizeSurvey struct {
	Count   int
	LogSum  float64
	Largest []float64 // falling
}

const (
	largestKept    = 101
	timesPerShard  = 512
	outlierFactor  = 3
	outliersOneIn  = 1000
	leastOutliers  = 2
	leastForRanked = 4 // amounts for each one that is set aside as a possible outlier
)

func newSurvey(types int) survey {
	return survey{Resolution: day, First: never, Last: -never, FirstResponse: never, Types: make([]typeSurvey, types)}
}

type surveyPass struct{ Words vocabulary }

// Run implements shard.Pass.
func (p surveyPass) Run(_ context.Context, histories []history) (survey, error) {
	s := newSurvey(len(p.Words.Responses) + len(p.Words.Stimuli))
	s.Customers = len(histories)
	rows := 0
	for _, h := range histories {
		rows += len(h.Records)
	}
	stride, skipped, days := rows/timesPerShard, 0, make([]dayCount, len(p.Words.Responses))
	for _, h := range histories {
		arrival := h.Records[0].Time
		arrivedByStimulus := !p.Words.isResponse(h.Records[0].Kind)
		s.First, s.Last = min(s.First, arrival), max(s.Last, h.Records[len(h.Records)-1].Time)
		for i, r := range h.Records {
			s.count(r, h.Records[:i])
			if !p.Words.isResponse(r.Kind) {
				continue
			}
			days[r.Kind].turnTo(r.Time)
			days[r.Kind].today++
			s.FirstResponse = min(s.FirstResponse, r.Time)
			if (r.Time > arrival || arrivedByStimulus) && days[r.Kind].today <= leastBurst {
				if skipped++; skipped > stride || s.ResponseTimes == nil {
					s.ResponseTimes, skipped = append(s.ResponseTimes, r.Time), 0
				}
			}
		}
		for kind, c := range days {
			if c.today > 0 {
				s.Types[kind].Peaks.count(float64(max(c.peak, c.today)))
			}
		}
		clear(days)
	}
	return s, nil
}

func (s *survey) count(r record, earlier []record) {
	if len(earlier) > 0 && earlier[len(earlier)-1].Kind == r.Kind {
		if gap := r.Time - earlier[len(earlier)-1].Time; gap == 0 {
			s.Types[r.Kind].Twins++
		} else if gap < receiptSpan {
			s.Types[r.Kind].Echoes++
		}
	}
	if s.Resolution > 1 {
		s.Resolution = greatestCommonDivisor(r.Time, s.Resolution)
	}
	s.Types[r.Kind].count(r.Amount)
}

func (t *typeSurvey) count(amount float64) {
	t.Rows++
	if amount > 0 {
		t.Positive.count(amount)
	} else if amount < 0 {
		t.Negative.count(-amount)
	}
}

func (s *sizeSurvey) count(size float64) {
	s.Count++
	s.LogSum += math.Log(size)
	s.Largest = keepLargest(s.Largest, largestKept, size)
}

func (s *sizeSurvey) add(other sizeSurvey) {
	s.Count += other.Count
	s.LogSum += other.LogSum
	for _, size := range other.Largest {
		s.Largest = keepLargest(s.Largest, largestKept, size)
	}
}

// ceiling is the most that one amount counts for: a few times the largest that remains once the top
// thousandth is set aside. Only amounts that dwarf the rest reach it.
func (s sizeSurvey) ceiling() float64 {
	if s.Count == 0 {
		return 0
	}
	aside := min(max(s.Count/outliersOneIn, leastOutliers), (s.Count+2)/leastForRanked, largestKept-1)
	return outlierFactor * s.Largest[aside]
}

func takeSurvey(ctx context.Context, source shard.Source[[]history], words vocabulary) (survey, error) {
	s := newSurvey(len(words.types()))
	err := shard.Fold(ctx, source, surveyPass{words}, func(part survey) {
		s.Customers += part.Customers
		s.Resolution = greatestCommonDivisor(s.Resolution, part.Resolution)
		s.First, s.Last = min(s.First, part.First), max(s.Last, part.Last)
		s.FirstResponse = min(s.FirstResponse, part.FirstResponse)
		s.ResponseTimes = append(s.ResponseTimes, part.ResponseTimes...)
		for kind, t := range part.Types {
			s.Types[kind].Rows += t.Rows
			s.Types[kind].Echoes += t.Echoes
			s.Types[kind].Twins += t.Twins
			s.Types[kind].Positive.add(t.Positive)
			s.Types[kind].Negative.add(t.Negative)
			s.Types[kind].Peaks.add(t.Peaks)
		}
	})
	slices.Sort(s.ResponseTimes)
	return s, err
}

func (s survey) events() (rows int) {
	for _, t := range s.Types {
		rows += t.Rows
	}
	return rows
}

// timeBy returns the time by which a share of the responses had happened. Unlike a share of the
// calendar it is not moved by one row with a stray date.
func (s survey) timeBy(share float64) int64 {
	if len(s.ResponseTimes) == 0 {
		return s.FirstResponse
	}
	return s.ResponseTimes[int(share*float64(len(s.ResponseTimes)))]
}

// receipts marks the responses with amounts whose rows often come minutes apart. It is nil if none do.
func (s survey) receipts(responses int) (marked []bool) {
	const echoesOneIn = 20
	for _, t := range s.Types[:responses] {
		marked = append(marked, t.Positive.Count+t.Negative.Count > 0 && echoesOneIn*t.Echoes > t.Rows)
	}
	if !slices.Contains(marked, true) {
		return nil
	}
	return marked
}

// singles marks the responses that hardly ever come twice in a tick. It is nil where ticks are too short for that to matter.
func (s survey) singles(responses int) (marked []bool) {
	const twinsOneIn = 100
	for _, t := range s.Types[:responses] {
		marked = append(marked, twinsOneIn*t.Twins < t.Rows)
	}
	if s.Resolution < hour {
		return nil
	}
	return marked
}

// amountScales returns the scale of each type's amounts.
func (s survey) amountScales() []amountScale {
	largestSale := 0.0
	for _, t := range s.Types {
		largestSale = max(largestSale, t.Positive.ceiling())
	}
	scales := make([]amountScale, len(s.Types))
	for kind, t := range s.Types {
		scale := amountScale{Highest: t.Positive.ceiling(), Lowest: -t.Negative.ceiling()}
		if largestSale > 0 {
			// A refund counts for no more than a sale could, even if it is the only refund.
			scale.Lowest = max(scale.Lowest, -largestSale)
		}
		if t.Negative.Count > t.Positive.Count {
			scale.Typical = scale.clip(-math.Exp(t.Negative.LogSum / float64(t.Negative.Count)))
		} else if t.Positive.Count > 0 {
			scale.Typical = scale.clip(math.Exp(t.Positive.LogSum / float64(t.Positive.Count)))
		}
		scales[kind] = scale
	}
	return scales
}
