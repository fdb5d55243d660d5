package events

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/table"
)

// rows are events in any order. Labels may repeat, and amounts may be nil.
type rows struct {
	users, kinds table.Column
	times        []int64
	amounts      []float64
}

// group orders rows by user with a counting sort, and then each user's rows by time.
func group(r rows, location *time.Location) (*Log, error) {
	users, userOf := sortLabels(r.users.Labels)
	kinds, kindOf := sortLabels(r.kinds.Labels)
	if err := checkKinds(kinds); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(r.amounts, func(amount float64) bool { return !math.IsNaN(amount) }) {
		r.amounts = nil
	}
	log := &Log{Users: users, Kinds: kinds, Location: cmp.Or(location, time.UTC)}
	var places []int32
	log.Offsets, places = placeByUser(r.users.Codes, userOf, len(users))
	moves := shard.Slice[func()]{
		func() { log.Times = scatter(r.times, places) },
		func() { log.Amounts = scatter(r.amounts, places) },
		func() {
			log.KindOf = make([]uint16, len(places))
			for row, place := range places {
				log.KindOf[place] = uint16(kindOf[r.kinds.Codes[row]])
			}
		},
	}
	// Grouping takes a small part of the time of reading, so it is not worth cancelling.
	ctx := context.Background()
	if err := shard.Each(ctx, moves, func(move func()) error { move(); return nil }); err != nil {
		return nil, err
	}
	const usersPerShard = 2048
	return log, shard.Each(ctx, shard.Ranges(len(users), usersPerShard), log.sortByTime)
}

func checkKinds(kinds []string) error {
	if len(kinds) > MaxKinds {
		return fmt.Errorf("the log has %d kinds of event, and the limit is %d; check that the event column holds kinds, not ids", len(kinds), MaxKinds)
	}
	return nil
}

// sortLabels returns the distinct labels in order, and the place of each given label among them.
func sortLabels(labels []string) (sorted []string, placeOf []int32) {
	type entry struct {
		label string
		code  int
	}
	entries := make([]entry, len(labels))
	for code, label := range labels {
		entries[code] = entry{label, code}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.label, b.label) })
	sorted, placeOf = make([]string, 0, len(labels)), make([]int32, len(labels))
	for i, e := range entries {
		if i == 0 || e.label != entries[i-1].label {
			sorted = append(sorted, e.label)
		}
		placeOf[e.code] = int32(len(sorted) - 1)
	}
	return sorted, placeOf
}

// placeByUser returns where each user's rows start, and the place of each row. It reuses codes.
func placeByUser(codes, userOf []int32, users int) (offsets []int, places []int32) {
	next := make([]int32, users)
	for row, code := range codes {
		codes[row] = userOf[code]
		next[codes[row]]++
	}
	offsets = make([]int, users+1)
	for user, count := range next {
		next[user] = int32(offsets[user])
		offsets[user+1] = offsets[user] + int(count)
	}
	for row, user := range codes {
		codes[row] = next[user]
		next[user]++
	}
	return offsets, codes
}

func scatter[T any](values []T, places []int32) []T {
	if values == nil {
		return nil
	}
	moved := make([]T, len(values))
	for row, place := range places {
		moved[place] = values[row]
	}
	return moved
}

type timedRow struct {
	time int64
	row  int
}

func (l *Log) sortByTime(users shard.Range) error {
	var order []timedRow
	var kinds []uint16
	var amounts []float64
	for user := users.From; user < users.To; user++ {
		from, to := l.Offsets[user], l.Offsets[user+1]
		if slices.IsSorted(l.Times[from:to]) {
			continue
		}
		order = order[:0]
		for row, at := range l.Times[from:to] {
			order = append(order, timedRow{at, row})
		}
		slices.SortFunc(order, func(a, b timedRow) int {
			if a.time != b.time {
				return cmp.Compare(a.time, b.time)
			}
			return a.row - b.row
		})
		for i, entry := range order {
			l.Times[from+i] = entry.time
		}
		kinds = reorder(l.KindOf[from:to], order, kinds)
		if l.Amounts != nil {
			amounts = reorder(l.Amounts[from:to], order, amounts)
		}
	}
	return nil
}

func reorder[T any](values []T, order []timedRow, scratch []T) []T {
	scratch = append(scratch[:0], values...)
	for i, entry := range order {
		values[i] = scratch[entry.row]
	}
	return scratch
}
