package customers

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// member is a customer and where their rows are: in the log, and among planned contacts.
type member struct {
	user    string
	stretch [2]stretch
}

type stretch struct {
	sheet *sheet
	shard.Range
}

func (m member) size() int {
	return m.stretch[0].To - m.stretch[0].From + m.stretch[1].To - m.stretch[1].From
}

// members lists the customers of whom an excerpt keeps a row, in order of their ids.
func (e excerpt) members(ctx context.Context, which int) iter.Seq2[member, error] {
	return func(yield func(member, error) bool) {
		for index := 0; e.log != nil && index < e.log.Parts.Len(); index++ {
			part, err := e.log.Parts.Load(index)
			if err != nil || ctx.Err() != nil {
				yield(member{}, cmp.Or(err, ctx.Err()))
				return
			}
			s := e.of(part)
			for user, name := range part.Users {
				m, rows := member{user: name}, s.rows(user)
				m.stretch[which] = stretch{s, rows}
				if slices.ContainsFunc(part.KindOf[rows.From:rows.To], func(kind uint16) bool { return s.kinds[kind] >= 0 }) && !yield(m, nil) {
					return
				}
			}
		}
	}
}

// bothMembers lists the customers of either excerpt.
func bothMembers(ctx context.Context, known, planned excerpt) iter.Seq2[member, error] {
	return func(yield func(member, error) bool) {
		next, stop := iter.Pull2(planned.members(ctx, 1))
		defer stop()
		other, otherErr, more := next()
		for m, err := range known.members(ctx, 0) {
			for ; more && err == nil && other.user <= m.user; other, otherErr, more = next() {
				if other.user == m.user && otherErr == nil {
					m.stretch[1] = other.stretch[1]
				} else if !yield(other, otherErr) {
					return
				}
			}
			if !yield(m, err) {
				return
			}
		}
		for ; more && yield(other, otherErr); other, otherErr, more = next() { //nolint:revive // the clauses do the work
		}
	}
}

// shardRows is a sixteenth of the rows, within bounds that suit threads and caches. Past thousands of
// shards they grow again, since each has a result to be added up.
func shardRows(total int) int {
	const wanted, least, most, mostShards = 16, 2 << 10, 32 << 10, 1 << 13
	return max(min(max(total/wanted, least), most), total/mostShards)
}

// histories cuts the kept rows, so many in all, into shards of whole customers in order of their ids.
// Rows outside the excerpts have no bearing on it, not even on where the shards end, and nor have the
// logs' parts. Histories are stored if the log is on disk, and else made each time that they are loaded.
func (a arrangement) histories(ctx context.Context, total int, known, planned excerpt) (shard.Set[[]history], error) {
	var listed shard.Slice[[]member]
	stored, onDisk := shard.NewBuilder[[]history](ctx), known.log.Parts.OnDisk()
	var open []member
	rows := 0
	closeShard := func() (err error) {
		if rows > 0 && onDisk {
			err, open = stored.Add(a.gather(open)), open[:0]
		} else if rows > 0 {
			listed = append(listed, drain(&open))
		}
		rows = 0
		return err
	}
	for m, err := range bothMembers(ctx, known, planned) {
		if open, rows = append(open, m), rows+m.size(); err == nil && rows >= shardRows(total) {
			err = closeShard()
		}
		if err != nil {
			return shard.Set[[]history]{}, err
		}
	}
	if err := closeShard(); err != nil || !onDisk {
		return shard.MapFunc(listed, a.gather), err
	}
	return stored.Set()
}

func (a arrangement) gather(members []member) []history {
	size := 0
	for _, m := range members {
		size += m.size()
	}
	histories, free := make([]history, len(members)), make([]record, 0, size)
	for i, m := range members {
		records := m.stretch[1].appendRecords(m.stretch[0].appendRecords(free))
		free = records[len(records):]
		histories[i] = history{User: m.user, Records: a.arrange(records)}
	}
	return histories
}

func (s stretch) appendRecords(records []record) []record {
	for row := s.From; row < s.To; row++ {
		kind := s.sheet.kinds[s.sheet.KindOf[row]]
		if kind < 0 {
			continue
		}
		amount := math.NaN()
		if s.sheet.Amounts != nil {
			amount = s.sheet.Amounts[row]
		}
		records = append(records, record{wallClock(s.sheet.Times[row], s.sheet.Location), amount, uint16(kind)})
	}
	return records
}
