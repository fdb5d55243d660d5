package customers

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/table"
)

// Evaluation is how models fitted before a day did on the time after it.
type Evaluation struct {
	Split time.Time `json:"split"`
	End   time.Time `json:"end"`
	// Customers were known at the split. NewCustomers came later, and are scored from their arrival.
	Customers    int `json:"customers"`
	NewCustomers int `json:"new_customers"`
	// Scores has the model under test first, and then the baselines, for each response in turn.
	Scores []Score `json:"scores"`
	// Groups has the gain from the collective factor at 1, 16 and 64 groups, where there are enough customers.
	Groups []GroupGain `json:"groups"`
	// Backtests has the model under test at the split and refitted at each later origin, for each response.
	Backtests []Backtest `json:"backtests"`
	Notes     []string   `json:"notes"`
	// Model is the model under test.
	Model *Model `json:"-"`
}

// The baselines of an evaluation, besides [Plain] itself (Takahashi 2014, figure 5.7).
const (
	ConstantRate       ModelKind = "constant"          // one rate for everybody
	PlainOwn           ModelKind = "plain_own"         // windows of the response's own past
	PlainOwnAndStimuli ModelKind = "plain_own_stimuli" // and of the stimuli
)

// Score is how one model did on one response.
type Score struct {
	Event string    `json:"event"`
	Model ModelKind `json:"model"`
	// CTAUC and LogLikelihood judge the rate at each moment, given everything before it. CTAUC is the
	// area under Curve, and is nil if nobody responded. LogLikelihood is per customer and day.
	CTAUC         *float64 `json:"ctauc"`
	LogLikelihood float64  `json:"log_likelihood"`
	Curve         Curve    `json:"-"`
	// Forecast judges the forecast made at the split. It is nil for a model that would run away.
	Forecast *Accuracy `json:"forecast"`
}

// Accuracy compares a forecast with what happened. All but the last two fields are of known customers.
type Accuracy struct {
	// Deviance is the mean Poisson deviance of the customers' counts, and MAE and RMSE are their errors.
	Deviance  float64 `json:"deviance"`
	MAE       float64 `json:"mae"`
	RMSE      float64 `json:"rmse"`
	Predicted float64 `json:"predicted"`
	Actual    float64 `json:"actual"`
	// TotalError is Predicted/Actual − 1, and is nil if Actual is 0.
	TotalError      *float64 `json:"total_error"`
	PredictedAmount float64  `json:"predicted_amount"`
	ActualAmount    float64  `json:"actual_amount"`
	NewPredicted    float64  `json:"new_predicted"`
	NewActual       float64  `json:"new_actual"`
	// Calibration has customers in tenths by predicted count, from the lowest.
	Calibration []Tenth `json:"-"`
}

// Tenth is the mean count of some customers, as predicted and as it was, with the latter's standard error.
type Tenth struct{ Predicted, Actual, Error float64 }

// GroupGain is the log-likelihood that the collective factor adds, per customer and day (Takahashi 2014, figure 5.9).
type GroupGain struct {
	Event  string  `json:"event"`
	Groups int     `json:"groups"`
	Gain   float64 `json:"gain"`
}

// Backtest is the forecast of one response's total from one origin, beside what happened.
type Backtest struct {
	Total
	Accuracy Accuracy `json:"accuracy"`
	// Actual has the count of each of the weeks, and Covered is how many of those lie in their interval.
	Actual  []float64 `json:"actual_weeks"`
	Covered int       `json:"weeks_covered"`
}

// Table returns a row for each score, then for each number of groups, then for each later backtest.
func (e *Evaluation) Table() *table.Table {
	type row struct {
		from                                 time.Time
		event, model                         string
		ctauc, logLikelihood, gain, coverage *float64
		forecast                             *Accuracy
	}
	var rows []row
	for _, s := range e.Scores {
		rows = append(rows, row{from: e.Split, event: s.Event, model: string(s.Model), ctauc: s.CTAUC, logLikelihood: &s.LogLikelihood, forecast: s.Forecast})
	}
	for _, g := range e.Groups {
		rows = append(rows, row{from: e.Split, event: g.Event, model: fmt.Sprint("groups_", g.Groups), gain: &g.Gain})
	}
	for _, b := range e.Backtests {
		coverage := float64(b.Covered) / float64(len(b.Weeks))
		if b.From.Equal(e.Split) {
			rows[slices.IndexFunc(rows, func(r row) bool { return r.event == b.Event })].coverage = &coverage
		} else {
			rows = append(rows, row{from: b.From, event: b.Event, model: rows[0].model, coverage: &coverage, forecast: &b.Accuracy})
		}
	}
	forecastColumn := func(name string, cell func(*Accuracy) float64) table.Column {
		return numberColumn(name, rows, func(r row) float64 {
			if r.forecast == nil {
				return math.NaN()
			}
			return cell(r.forecast)
		})
	}
	return table.New(
		textColumn("split", rows, func(r row) string { return r.from.Format(time.DateOnly) }),
		textColumn("event", rows, func(r row) string { return r.event }),
		textColumn("model", rows, func(r row) string { return r.model }),
		numberColumn("ctauc", rows, func(r row) float64 { return orEmpty(r.ctauc) }),
		numberColumn("log_likelihood", rows, func(r row) float64 { return orEmpty(r.logLikelihood) }),
		forecastColumn("deviance", func(a *Accuracy) float64 { return a.Deviance }),
		forecastColumn("mae", func(a *Accuracy) float64 { return a.MAE }),
		forecastColumn("predicted", func(a *Accuracy) float64 { return a.Predicted }),
		forecastColumn("actual", func(a *Accuracy) float64 { return a.Actual }),
		forecastColumn("total_error", func(a *Accuracy) float64 { return orEmpty(a.TotalError) }),
		numberColumn("coverage", rows, func(r row) float64 { return orEmpty(r.coverage) }),
		numberColumn("gain", rows, func(r row) float64 { return orEmpty(r.gain) }),
	)
}
