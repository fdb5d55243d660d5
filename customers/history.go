package customers

import (
	"cmp"
	"math"
	"slices"
)

// vocabulary numbers the event types: responses first, then stimuli.
type vocabulary struct {
	Responses, Stimuli []string
}

func (v vocabulary) types() []string { return slices.Concat(v.Responses, v.Stimuli) }

func (v vocabulary) isResponse(kind uint16) bool { return int(kind) < len(v.Responses) }

// record is a row of a log.
type record struct {
	Time   int64
	Amount float64 // NaN for none
	Kind   uint16
}

// history is one customer's records by time. At one time, stimuli come before responses.
type history struct {
	User    string
	Records []record
	Statics []float64 // the values of the space's static features
}

func (h history) isNewAt(t int64) bool { return h.Records[0].Time >= t }

// arrangement says how the rows of a log become histories.
type arrangement struct {
	words    vocabulary
	merge    Merge
	tick     int64  // times are rounded down to multiples of this
	receipts []bool // see space
}

func (s *space) arrangement() arrangement { return arrangement{s.Words, s.Merge, s.Tick, s.Receipts} }

// arrange merges and orders a customer's records, so that the order of the file's rows cannot matter.
func (a arrangement) arrange(records []record) []record {
	if a.merge != MergeNone {
		sortRecords(records)
		records = a.merged(records)
	}
	if a.receipts != nil {
		sortRecords(records)
		a.joinReceipts(records)
	}
	if a.tick > 1 {
		for i := range records {
			records[i].Time = floorTo(records[i].Time, a.tick)
		}
	}
	sortRecords(records)
	return records
}

// receiptSpan is how long after the first line of an order its other lines may come.
const receiptSpan = 10 * minute

// joinReceipts gives the lines of an order the time of the first, so that each still counts and none
// predicts another. It moves none to an earlier day, since forecasts start on days.
func (a arrangement) joinReceipts(records []record) {
	var firsts [MaxEventTypes]*record
	for i := range records {
		r := &records[i]
		if !a.words.isResponse(r.Kind) || !a.receipts[r.Kind] {
			continue
		}
		if first := firsts[r.Kind]; first != nil && r.Time-first.Time < receiptSpan && floorTo(r.Time, day) <= first.Time {
			r.Time = first.Time
		} else {
			firsts[r.Kind] = r
		}
	}
}

func sortRecords(records []record) {
	// Most histories are in order already, and a plain loop sees that much sooner than a sort.
	for i := 1; i < len(records); i++ {
		if records[i-1].Time >= records[i].Time && compareRecords(records[i-1], records[i]) > 0 {
			slices.SortFunc(records, compareRecords)
			return
		}
	}
}

func compareRecords(a, b record) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Amount, b.Amount))
}

// merged folds each response into the first of its type at that time or on that day.
func (a arrangement) merged(records []record) []record {
	span := int64(1)
	if a.merge == MergeDay {
		span = day
	}
	var latest [MaxEventTypes]*record
	kept := records[:0]
	for _, r := range records {
		first := latest[r.Kind]
		switch {
		case !a.words.isResponse(r.Kind) || first == nil || floorTo(first.Time, span) != floorTo(r.Time, span):
			kept = append(kept, r)
			latest[r.Kind] = &kept[len(kept)-1]
		case math.IsNaN(first.Amount):
			first.Amount = r.Amount
		case !math.IsNaN(r.Amount):
			first.Amount += r.Amount
		}
	}
	return kept
}
