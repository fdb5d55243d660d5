package customers

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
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

// excerpt is the rows of a log from one time up to, but not including, another.
type excerpt struct {
	log      *events.Log
	from, to int64
	kinds    []int // the number of each of the log's kinds in the vocabulary, or -1 to leave it out
}

// newExcerpt keeps the types that are listed, and numbers them from first.
func newExcerpt(log *events.Log, from, to int64, listed []string, first int) excerpt {
	kinds := make([]int, len(log.Kinds))
	for i, name := range log.Kinds {
		if kinds[i] = slices.Index(listed, name); kinds[i] >= 0 {
			kinds[i] += first
		}
	}
	return excerpt{log, from, to, kinds}
}

// rows returns the rows of a user that lie in the excerpt's time.
func (e excerpt) rows(user int) shard.Range {
	first := e.log.Offsets[user]
	times := e.log.Times[first:e.log.Offsets[user+1]]
	search := func(bound int64) int {
		return first + sort.Search(len(times), func(i int) bool { return wallClock(times[i], e.log.Location) >= bound })
	}
	return shard.Range{From: search(e.from), To: search(e.to)}
}

// member is a customer and where their rows are: in the log, and among planned contacts.
type member struct {
	user string
	rows [2]shard.Range
}

// logSource cuts a log into shards of whole customers, in order of their ids. Rows outside its
// excerpts have no bearing on it, not even on where the shards end.
type logSource struct {
	excerpts []excerpt
	shards   [][]member
	words    vocabulary
	merge    Merge
	tick     int64 // times are rounded down to multiples of this
}

// A shard has a sixteenth of the rows, within these bounds.
const (
	leastShardRows = 2 << 10
	mostShardRows  = 32 << 10
)

func newLogSource(words vocabulary, merge Merge, tick int64, excerpts ...excerpt) logSource {
	var members []member
	total := 0
	for which, e := range excerpts {
		earlier := members
		for user, name := range e.log.Users {
			rows := e.rows(user)
			if !slices.ContainsFunc(e.log.KindOf[rows.From:rows.To], func(kind uint16) bool { return e.kinds[kind] >= 0 }) {
				continue
			}
			total += rows.To - rows.From
			at, found := slices.BinarySearchFunc(earlier, name, func(m member, name string) int { return cmp.Compare(m.user, name) })
			if !found {
				at, members = len(members), append(members, member{user: name})
			}
			members[at].rows[which] = rows
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.user, b.user) })
	source := logSource{excerpts: excerpts, words: words, merge: merge, tick: tick}
	size, first, rows := min(max(total/16, leastShardRows), mostShardRows), 0, 0
	for i, m := range members {
		if rows += m.size(); rows >= size || i == len(members)-1 {
			source.shards, first, rows = append(source.shards, members[first:i+1]), i+1, 0
		}
	}
	return source
}

func (m member) size() int { return m.rows[0].To - m.rows[0].From + m.rows[1].To - m.rows[1].From }

// Len implements shard.Source.
func (s logSource) Len() int { return len(s.shards) }

// Load implements shard.Source.
func (s logSource) Load(index int) ([]history, error) { return s.histories(index), nil }

func (s logSource) histories(index int) []history {
	members, size := s.shards[index], 0
	for _, m := range members {
		size += m.size()
	}
	histories, free := make([]history, len(members)), make([]record, 0, size)
	for i, m := range members {
		records := free
		for which, e := range s.excerpts {
			records = e.appendRecords(records, m.rows[which])
		}
		free = records[len(records):]
		histories[i] = history{User: m.user, Records: s.arrange(records)}
	}
	return histories
}

func (e excerpt) appendRecords(records []record, rows shard.Range) []record {
	for row := rows.From; row < rows.To; row++ {
		kind := e.kinds[e.log.KindOf[row]]
		if kind < 0 {
			continue
		}
		amount := math.NaN()
		if e.log.Amounts != nil {
			amount = e.log.Amounts[row]
		}
		records = append(records, record{wallClock(e.log.Times[row], e.log.Location), amount, uint16(kind)})
	}
	return records
}

// arrange merges and orders a customer's records, so that the order of the file's rows cannot matter.
func (s logSource) arrange(records []record) []record {
	if s.merge != MergeNone {
		sortRecords(records)
		records = s.merged(records)
	}
	if s.tick > 1 {
		for i := range records {
			records[i].Time = floorTo(records[i].Time, s.tick)
		}
	}
	sortRecords(records)
	return records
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
func (s logSource) merged(records []record) []record {
	span := int64(1)
	if s.merge == MergeDay {
		span = day
	}
	var latest [MaxEventTypes]*record
	kept := records[:0]
	for _, r := range records {
		first := latest[r.Kind]
		switch {
		case !s.words.isResponse(r.Kind) || first == nil || floorTo(first.Time, span) != floorTo(r.Time, span):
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
