package customers

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/market"
	"github.com/habitcast/habitcast/internal/vec"
)

type panelFixture struct {
	log    *events.Log
	causes *Causes
	panel  *Panel
}

const panelWeeks = 8

var sharedPanel = sync.OnceValues(func() (f panelFixture, err error) {
	ctx, shop := context.Background(), market.After(market.Shop(3, 600), 40)
	if f.log, err = shop.Log(); err != nil {
		return f, err
	}
	channels := []string{"catalog", "email"}
	model, err := Fit(ctx, f.log, Options{Stimuli: append(channels, "sms")})
	if err != nil {
		return f, err
	}
	if f.causes, err = model.Causes(ctx, f.log, shop.Today()); err != nil {
		return f, err
	}
	f.panel, err = f.causes.Model.Panel(ctx, f.log, 0, Campaign{Start: shop.Today(), Days: 7, Periods: panelWeeks, Channels: channels})
	return f, err
})

// playPanel sends everybody one channel in the first week, and returns the mean total revenue over
// some paths, and what the samples then believe of one more week.
func playPanel(t *testing.T, f panelFixture, channel int) (revenue, lastWeek, believed float64) {
	t.Helper()
	const paths = 8
	everyone := make([]int, f.panel.Len())
	for i := range everyone {
		everyone[i] = i
	}
	for path := range paths {
		sample, err := f.panel.Sample(t.Context(), everyone, f.causes.Model, path)
		for week, choices := 0, slices.Repeat([]int{channel}, len(everyone)); week < panelWeeks && err == nil; week, choices = week+1, nil {
			if week == panelWeeks-1 {
				worth, _ := sample.Worth(t.Context(), 1, false)
				believed += totalWorth(worth, -1) / paths
			}
			var earned []float64
			if earned, err = sample.Step(t.Context(), choices); week == panelWeeks-1 {
				lastWeek += vec.Sum(earned) / paths
			}
			revenue += vec.Sum(earned) / paths
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return revenue, lastWeek, believed
}

func totalWorth(worth []Worth, channel int) (sum float64) {
	for _, w := range worth {
		if channel < 0 {
			sum += w.Base
		} else {
			sum += w.Gains[channel]
		}
	}
	return sum
}

func TestPanelAgreesWithForecastAndItself(t *testing.T) {
	t.Parallel()
	f, err := sharedPanel()
	if err != nil {
		t.Fatal(err)
	}
	near := func(what string, got, want, share float64) {
		t.Helper()
		if t.Logf("%s: %.0f beside %.0f", what, got, want); math.Abs(got-want) > share*want {
			t.Errorf("%s is %.0f, and should be within %.0f%% of %.0f", what, got, 100*share, want)
		}
	}
	forecast, err := f.causes.Model.Forecast(t.Context(), f.log, ForecastOptions{Horizon: panelWeeks * 7 * 24 * time.Hour, Contacts: &events.Log{}})
	if err != nil {
		t.Fatal(err)
	}
	worth, err := f.panel.Worth(t.Context(), panelWeeks, false)
	if err != nil {
		t.Fatal(err)
	}
	quiet, lastWeek, believed := playPanel(t, f, -1)
	near("revenue in steps", quiet, forecast.Totals[0].Amount, 0.06)
	near("the base worth", totalWorth(worth, -1), quiet, 0.15)
	near("the belief after seven weeks", believed, lastWeek, 0.1)
	for channel, name := range f.panel.Channels {
		contacted, _, _ := playPanel(t, f, channel)
		near("the worth of "+name, totalWorth(worth, channel), contacted-quiet, 0.2)
	}
	if _, err := f.panel.Step(t.Context(), nil); err == nil {
		t.Error("real customers were stepped")
	}
}
