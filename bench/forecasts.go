package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"

	"github.com/habitcast/habitcast/customers"
)

// customerLog is a public log, the day that it is split on, and the days from then to its end.
type customerLog struct{ name, stimuli, split, horizon string }

var customerLogs = []customerLog{
	{"cdnow", "", "1997-10-01", "273d"},
	{"online_retail", "", "2011-06-09", "184d"},
	{"completejourney", "mail_a,mail_b,mail_c", "2017-07-01", "184d"},
	{"starbucks", "offer_bogo,offer_discount,offer_info", "2001-01-18", "13d"},
	{"apparel", "contact", "2005-10-10", "280d"},
}

func (b *bench) customerData(l customerLog) string {
	return filepath.Join(b.shared, "data", "customers", l.name, "events.csv.gz")
}

func (b *bench) mergedLog(ctx context.Context, l customerLog) (string, error) {
	path := filepath.Join(b.work, l.name+"-merged.csv")
	_, err := b.script(ctx, "forecasts.py", "merge", b.customerData(l), path)
	return path, err
}

type forecastScore struct {
	Peer                                          string
	Peers, PeersTotal, Ours, OursTotal, Low, High float64
}

func percent(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }

// forecastsSuite scores the default model with peers/clv.py, with future contacts given and unknown.
func forecastsSuite(ctx context.Context, b *bench) error {
	results := newResults("Held-out purchases of each customer",
		"log", "contacts", "best peer", "its deviance", "ours", "difference, 95% bootstrap", "its total", "our total")
	var totalErrors [2]float64
	for _, l := range customerLogs {
		scores, err := b.scoreForecasts(ctx, l)
		if err != nil {
			return err
		}
		for i, s := range scores {
			totalErrors[i] += math.Abs(s.OursTotal) / float64(len(customerLogs))
			results.row(l.name, []string{"given", "unknown"}[i], s.Peer, fmt.Sprintf("%.3f", s.Peers), fmt.Sprintf("%.3f", s.Ours),
				fmt.Sprintf("%+.3f to %+.3f", s.Low, s.High), percent(s.PeersTotal), percent(s.OursTotal))
		}
	}
	results.row("mean absolute", "given", "", "", "", "", "", percent(totalErrors[0]))
	results.row("mean absolute", "unknown", "", "", "", "", "", percent(totalErrors[1]))
	return results.print()
}

func (b *bench) scoreForecasts(ctx context.Context, l customerLog) ([]forecastScore, error) {
	log, err := b.mergedLog(ctx, l)
	if err != nil {
		return nil, err
	}
	given, unknown := filepath.Join(b.work, "given.csv"), filepath.Join(b.work, "unknown.csv")
	forecast := []any{"customers", "forecast", b.customersModel(), log, "--from", l.split, "--horizon", l.horizon}
	for _, args := range [][]any{
		{"customers", "fit", log, "--stimuli", l.stimuli, "--until", l.split, "-o", b.customersModel()},
		append(forecast, "--contacts", log, "-o", given), append(forecast, "-o", unknown),
	} {
		if _, err := b.habitcast(ctx, args...); err != nil {
			return nil, err
		}
	}
	return runPeer[forecastScore](ctx, b, "forecasts.py", "score", filepath.Join(b.shared, "peers", "clv.py"), log, l.split, given, unknown)
}

// bandsSuite runs `customers evaluate` on the public logs, for its rolling backtests and its baselines.
func bandsSuite(ctx context.Context, b *bench) error {
	results := newResults("`customers evaluate` on purchases", "log", "weeks in the 90% band", "CTAUC: default", "plain", "own events only", "seconds")
	covered, weeks := 0, 0
	for _, l := range customerLogs {
		log, err := b.mergedLog(ctx, l)
		if err != nil {
			return err
		}
		used, err := b.habitcast(ctx, "customers", "evaluate", log, "--stimuli", l.stimuli, "--split", l.split, "--json")
		if err != nil {
			return err
		}
		var e customers.Evaluation
		if err := json.Unmarshal(used.Output, &e); err != nil {
			return err
		}
		inside, all, areas := 0, 0, map[customers.ModelKind]float64{}
		for _, test := range e.Backtests {
			if test.Event == "purchase" {
				inside, all = inside+test.Covered, all+len(test.Weeks)
			}
		}
		for _, score := range e.Scores {
			if score.Event == "purchase" {
				areas[score.Model] = *score.CTAUC
			}
		}
		covered, weeks = covered+inside, weeks+all
		results.row(l.name, fmt.Sprint(inside, " of ", all), areas[customers.Full], areas[customers.Plain], areas[customers.PlainOwn], used.Seconds)
	}
	results.row("pooled", fmt.Sprintf("%d of %d, %.1f%%", covered, weeks, 100*float64(covered)/float64(weeks)), "", "", "", "")
	return results.print()
}
