package events

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/wire"
	"github.com/habitcast/habitcast/table"
)

// Data is a log that is in memory, as a *[Log], or may be on disk, as a *[Parted].
type Data interface {
	InParts() *Parted
}

// Parted is a log in parts, each of which holds all the events of consecutive users.
type Parted struct {
	// Kinds, Location and Notes are as in a Log. Each part numbers its own kinds.
	Kinds    []string
	Location *time.Location
	Notes    []string
	// Events counts the rows, and First and Last are the earliest and the latest time.
	Events      int
	First, Last int64
	// Parts may end at any user, so no result should depend on where they do.
	Parts shard.Set[*Log]
}

func init() { wire.Register(&Parted{}) }

// InParts returns p.
func (p *Parted) InParts() *Parted { return p }

// partRows is enough to make a part worth a file, and little enough for threads to share.
const partRows = 1 << 16

// InParts returns a view of the log, or nil for nil.
func (l *Log) InParts() *Parted {
	if l == nil {
		return nil
	}
	p := newParted(l.Location)
	p.count(l)
	p.Notes, p.Parts = l.Notes, shard.MapFunc(l.cut(), l.part)
	return p
}

func newParted(location *time.Location) *Parted {
	return &Parted{Location: location, First: math.MaxInt64, Last: math.MinInt64}
}

func (p *Parted) count(l *Log) {
	p.Kinds, p.Events = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Kinds, l.Kinds)))), p.Events+l.Len()
	for user := range l.Users {
		if from, to := l.Offsets[user], l.Offsets[user+1]; from < to {
			p.First, p.Last = min(p.First, l.Times[from]), max(p.Last, l.Times[to-1])
		}
	}
}

// cut returns runs of users with about partRows events.
func (l *Log) cut() (runs shard.Slice[shard.Range]) {
	for from := 0; from < len(l.Users); from = runs[len(runs)-1].To {
		more, _ := slices.BinarySearch(l.Offsets[from+1:len(l.Users)], l.Offsets[from]+partRows)
		runs = append(runs, shard.Range{From: from, To: from + 1 + more})
	}
	return runs
}

// part returns the log of some users, which shares their events.
func (l *Log) part(users shard.Range) *Log {
	from, to := l.Offsets[users.From], l.Offsets[users.To]
	part := &Log{Users: l.Users[users.From:users.To], Kinds: l.Kinds, Times: l.Times[from:to], KindOf: l.KindOf[from:to], Location: l.Location}
	if l.Amounts != nil {
		part.Amounts = l.Amounts[from:to]
	}
	part.Offsets = slices.Clone(l.Offsets[users.From : users.To+1])
	for i := range part.Offsets {
		part.Offsets[i] -= from
	}
	return part
}

// Open reads what [ReadSources] does, but under a context of package spill the log may be larger than memory.
func Open(ctx context.Context, sources []Source, options table.Options) (*Parted, error) {
	p, parts := newParted(options.Clock()), shard.NewBuilder[*Log](ctx)
	var whole *Log
	notes, err := readGrouped(ctx, sources, options, func(log *Log) error {
		if !shard.Spilling(ctx) {
			whole = log
			return nil
		}
		p.count(log)
		for _, users := range log.cut() {
			if err := parts.Add(log.part(users)); err != nil {
				return err
			}
		}
		return checkKinds(p.Kinds)
	})
	if err != nil {
		return nil, err
	}
	if whole != nil {
		p = whole.InParts()
	} else if p.Parts, err = parts.Set(); err != nil {
		return nil, err
	}
	p.Notes = slices.Concat(notes, lookalikeNotes(p.Kinds))
	return p, nil
}
