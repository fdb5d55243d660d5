package customers

import (
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// recent counts the rows of each event type on the last days of an excerpt, the latest first.
// It is nil for a log with more types than a model can have.
type recent [][habitCycle / day]int

func newRecent(types int) recent {
	if types > MaxEventTypes {
		return nil
	}
	return make(recent, types)
}

func (r recent) count(s *sheet, rows shard.Range) {
	for row := rows.To - 1; row >= rows.From && r != nil; row-- {
		age := (s.To - 1 - wallClock(s.Times[row], s.Location)) / day
		if age >= int64(len(r[0])) {
			return
		}
		if kind := s.kinds[s.KindOf[row]]; kind >= 0 && age >= 0 {
			r[kind][age]++
		}
	}
}

func (r recent) add(other recent) {
	for kind := range other {
		for age, rows := range other[kind] {
			r[kind][age] += rows
		}
	}
}

// sum returns the rows of all types on so many days, from an age back.
func (r recent) sum(age, days int) (rows int) {
	for _, counts := range r {
		for _, count := range counts[age : age+days] {
			rows += count
		}
	}
	return rows
}

// usualRows is so many that their absence is no accident.
const usualRows = 24

// wereDue reports whether the same weekdays as the last days were busy in each of the weeks before.
func (r recent) wereDue(days int) bool {
	return !slices.ContainsFunc([]int{7, 14, 21}, func(age int) bool { return r.sum(age, days) < usualRows })
}

// weeksInUse returns for how many weeks a type has been in steady use, if it was unused in the rest of so many. Otherwise it is 0.
func (r recent) weeksInUse(kind, weeks int) (used int) {
	const leastWeeks = 3
	own := r[kind : kind+1]
	for used < weeks && own.sum(7*used, 7) >= usualRows {
		used++
	}
	// The week in which it began may be a thin one.
	if used < leastWeeks || weeks-used < leastWeeks || own.sum(7*(used+1), 7*(weeks-used-1)) > 0 {
		return 0
	}
	return used
}
