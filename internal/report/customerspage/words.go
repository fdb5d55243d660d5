package customerspage

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/internal/report"
)

// nouns are the names of events that take a plain "s". Any other name is the user's own, and stays as it is.
var nouns = []string{"purchase", "order", "visit", "view", "click", "refund", "return", "sale", "booking", "donation", "login", "payment"}

func plural(event string) string {
	if slices.Contains(nouns, strings.ToLower(event)) {
		return event + "s"
	}
	return "“" + event + "” events"
}

func counted(count float64, event string) string { return report.Number(count) + " " + plural(event) }

func span(days float64) string {
	if weeks := days / 7; weeks == math.Round(weeks) || weeks > 8 {
		return report.Counted(int(math.Round(weeks)), "week")
	}
	if days < 1 {
		return report.Number(24*days) + " hours"
	}
	return report.Counted(int(math.Round(days)), "day")
}

func dateText(t time.Time) string { return t.Format("2 Jan 2006") }

func signedPercent(share float64) string {
	if share < 0 {
		return "−" + report.Percent(-share)
	}
	return "+" + report.Percent(share)
}

func missText(miss float64) string {
	if miss < 0 {
		return report.Percent(-miss) + " too low"
	}
	return report.Percent(miss) + " too high"
}

func toneIf(good bool) report.Tone {
	if good {
		return report.Good
	}
	return report.Caution
}

func columns(first string, numeric ...string) []report.Column {
	list := []report.Column{{Name: first}}
	for _, name := range numeric {
		list = append(list, report.Column{Name: name, Numeric: true})
	}
	return list
}
