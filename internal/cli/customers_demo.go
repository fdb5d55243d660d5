package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/report/customerspage"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

func customersDemo(j *job, folder string) error {
	const shoppers, weeks, horizonWeeks = 1500, 65, 13
	input, output := filepath.Join(folder, "events.csv"), filepath.Join(folder, "forecast.csv")
	modelPath, pagePath := filepath.Join(folder, "shop.model"), filepath.Join(folder, "customers.html")
	shop := market.After(market.Shop(j.seed, shoppers), weeks)
	log, err := shop.Log()
	if err != nil {
		return err
	}
	options, horizon := customers.Options{Stimuli: []string{"email", "catalog", "sms"}}, horizonWeeks*7*24*time.Hour
	model, err := customers.Fit(j.ctx, log, options)
	if err != nil {
		return err
	}
	forecast, err := model.Forecast(j.ctx, log, customers.ForecastOptions{Horizon: horizon, Seed: j.seed})
	if err != nil {
		return err
	}
	shown := customerspage.Input{Source: "A simulated shop", Log: log.InParts(), Model: model, Forecast: forecast}
	page, err := customersPage{shown, options, horizon, j.seed}.render(j.ctx)
	if err != nil {
		return err
	}
	err = cmp.Or(log.Table().WriteFile(j.ctx, input), forecast.Table().WriteFile(j.ctx, output), j.writeFile(modelPath, model.Save), j.writeFile(pagePath, page.write))
	if err != nil {
		return err
	}
	purchases, before := forecast.Totals[0], shop.Purchases
	for range horizonWeeks {
		shop.Week(shop.Habit())
	}
	_, err = fmt.Fprintf(j.stdout(), `Simulated %s events of %s customers over %d weeks, and forecast the next %d.
The forecast is %s purchases (%s to %s). The simulated shop goes on to expect %s.

Open the report:  %s
Repeat the fit:   habitcast customers fit %s --stimuli email,catalog,sms -o %s
And the forecast: habitcast customers forecast %[11]s %[10]s --horizon %[4]dw -o %[12]s
`, report.Count(log.Len()), report.Count(shoppers), weeks, horizonWeeks, report.Number(purchases.Count), report.Number(purchases.CountLow),
		report.Number(purchases.CountHigh), report.Number(shop.Purchases-before), pagePath, input, modelPath, output)
	return cmp.Or(err, planDemo(j, model, log, modelPath, input))
}
