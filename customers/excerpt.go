package customers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
)

// excerpt is the rows of a log from one time up to, but not including, another.
type excerpt struct {
	log *events.Parted
	selection
}

// selection says which rows an excerpt keeps, and how it numbers their types.
type selection struct {
	period
	words vocabulary
	// onlyStimuli leaves out the responses.
	onlyStimuli bool
}

// sheet is a selection applied to one part of a log.
type sheet struct {
	*events.Log
	period
	kinds []int // the number of each of the part's kinds in the vocabulary, or -1 to leave it out
}

func (s selection) of(part *events.Log) *sheet {
	kinds, types := make([]int, len(part.Kinds)), s.words.types()
	for i, name := range part.Kinds {
		if kinds[i] = slices.Index(types, name); s.onlyStimuli && kinds[i] < len(s.words.Responses) {
			kinds[i] = -1
		}
	}
	return &sheet{part, s.period, kinds}
}

// rows returns the rows of a user that lie in the sheet's time.
func (s *sheet) rows(user int) shard.Range {
	first := s.Offsets[user]
	times := s.Times[first:s.Offsets[user+1]]
	search := func(bound int64) int {
		return first + sort.Search(len(times), func(i int) bool { return wallClock(times[i], s.Location) >= bound })
	}
	return shard.Range{From: search(s.From), To: search(s.To)}
}

// contents describes the rows in an excerpt's time: those it keeps, and those it leaves out.
type contents struct {
	kept, left int
	byType     []int
	// first is the earliest time that is kept.
	first     int64
	firstLeft events.Event
	// lasts are the latest times at which customers last responded, falling, and responders counts all who did.
	lasts      []int64
	responders int
	recent     recent
}

const lastsKept = 64

type inspectPass struct{ selection }

// Run implements shard.Pass.
func (p inspectPass) Run(_ context.Context, part *events.Log) (contents, error) {
	s, c := p.of(part), contents{first: never, byType: make([]int, len(p.words.Responses)+len(p.words.Stimuli))}
	c.recent = newRecent(len(c.byType))
	for user := range part.Users {
		rows, lastResponse := s.rows(user), -1
		c.recent.count(s, rows)
		for row := rows.From; row < rows.To; row++ {
			if kind := s.kinds[part.KindOf[row]]; kind >= 0 {
				c.byType[kind]++
				if c.kept, c.first = c.kept+1, min(c.first, part.Times[row]); kind < len(p.words.Responses) {
					lastResponse = row
				}
			} else if c.left++; c.left == 1 {
				c.firstLeft = part.Event(user, row)
			}
		}
		if lastResponse >= 0 {
			c.responders, c.lasts = c.responders+1, keepLargest(c.lasts, lastsKept, part.Times[lastResponse])
		}
	}
	return c, nil
}

// keepLargest adds a value to a falling list of at most so many.
func keepLargest[T cmp.Ordered](falling []T, most int, value T) []T {
	if len(falling) == most && value <= falling[most-1] {
		return falling
	}
	at, _ := slices.BinarySearchFunc(falling, value, func(a, b T) int { return cmp.Compare(b, a) })
	falling = slices.Insert(falling, at, value)
	return falling[:min(len(falling), most)]
}

func (e excerpt) inspect(ctx context.Context) (contents, error) {
	c := contents{first: never, byType: make([]int, len(e.words.types()))}
	c.recent = newRecent(len(c.byType))
	err := shard.Fold(ctx, e.log.Parts, inspectPass{e.selection}, func(part contents) {
		c.recent.add(part.recent)
		if c.left == 0 {
			c.firstLeft = part.firstLeft
		}
		c.kept, c.left, c.responders, c.first = c.kept+part.kept, c.left+part.left, c.responders+part.responders, min(c.first, part.first)
		for kind, rows := range part.byType {
			c.byType[kind] += rows
		}
		for _, last := range part.lasts {
			c.lasts = keepLargest(c.lasts, lastsKept, last)
		}
	})
	c.first = wallClock(c.first, e.log.Location)
	for i, last := range c.lasts {
		c.lasts[i] = wallClock(last, e.log.Location)
	}
	return c, err
}

func (c contents) notes(why string) []string {
	if c.left == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d rows %s were left out, the first being %q of customer %q on %s",
		c.left, why, c.firstLeft.Kind, c.firstLeft.User, c.firstLeft.Time.Format(time.DateOnly))}
}
