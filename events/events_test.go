package events_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/table"
)

var start = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func ExampleRead() {
	export := "user,time,amount\nbo,2024-03-01,5\nann,2024-02-01,20\nann,2024-01-01,12.5\n"
	history, err := events.Read(context.Background(), strings.NewReader(export), "orders.csv", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for user, name := range history.Users {
		fmt.Println(name, history.Kinds, history.Amounts[history.Offsets[user]:history.Offsets[user+1]])
	}
	// Output:
	// ann [purchase] [12.5 20]
	// bo [purchase] [5]
}

func listOf(l *events.Log) (list []events.Event) {
	for user := range l.Users {
		for row := l.Offsets[user]; row < l.Offsets[user+1]; row++ {
			list = append(list, l.Event(user, row))
		}
	}
	return list
}

func TestNewAndReadGiveAStableSort(t *testing.T) {
	event := rapid.Custom(func(r *rapid.T) events.Event {
		return events.Event{
			User:   rapid.SampledFrom([]string{"7", "007", "10", "Müller"}).Draw(r, "user"),
			Time:   start.Add(time.Duration(rapid.IntRange(0, 3).Draw(r, "hour")) * time.Hour),
			Kind:   rapid.SampledFrom([]string{"visit", "email", "purchase"}).Draw(r, "kind"),
			Amount: rapid.SampledFrom([]float64{events.NoAmount, 0, -1, 2.5}).Draw(r, "amount"),
		}
	})
	property.Check(t, func(r *rapid.T) {
		must := func(l *events.Log, err error) *events.Log {
			if err != nil {
				r.Fatal(err)
			}
			return l
		}
		want := rapid.SliceOf(event).Draw(r, "events")
		whole := must(events.New(want, nil))
		var file bytes.Buffer
		if err := whole.Table().Write(t.Context(), &file, table.CSV); err != nil {
			r.Fatal(err)
		}
		slices.SortStableFunc(want, func(a, b events.Event) int { return cmp.Or(strings.Compare(a.User, b.User), a.Time.Compare(b.Time)) })
		hasAmounts := slices.ContainsFunc(want, func(e events.Event) bool { return !math.IsNaN(e.Amount) })
		for _, got := range []*events.Log{whole, must(events.Read(t.Context(), &file, "in", table.Options{}))} {
			if fmt.Sprint(listOf(got)) != fmt.Sprint(want) || !slices.IsSorted(got.Kinds) || (got.Amounts != nil) != hasAmounts {
				r.Fatalf("got %v, want %v", listOf(got), want)
			}
		}
	})
}

func TestBadEventsAreRefused(t *testing.T) {
	for _, event := range []events.Event{{Time: start, Kind: "k"}, {User: "u", Kind: "k"}, {User: "u", Time: start, Kind: "k", Amount: math.Inf(1)}} {
		if _, err := events.New([]events.Event{event}, nil); err == nil {
			t.Errorf("%v was accepted", event)
		}
	}
	many := make([]events.Event, events.MaxKinds+1)
	for i := range many {
		many[i] = events.Event{User: "u", Time: start, Kind: fmt.Sprint(i)}
	}
	if _, err := events.New(many, nil); err == nil {
		t.Error("too many kinds were accepted")
	}
}

func TestSpellingsOfKinds(t *testing.T) {
	var text strings.Builder
	for _, kind := range []string{"café", "cafe\u0301", " café ", "Café"} {
		fmt.Fprintf(&text, `{"user":"u","time":"2024-01-01","event":"%s"}`+"\n", kind)
	}
	got, err := events.Read(t.Context(), strings.NewReader(text.String()), "in", table.Options{})
	if err != nil || !slices.Equal(got.Kinds, []string{"Café", "café"}) || len(got.Notes) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}
