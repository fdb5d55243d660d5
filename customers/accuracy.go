package customers

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// accuracy compares the projection of one response with what happened.
func (p projection) accuracy(response int) (a Accuracy) {
	type pair struct{ predicted, actual float64 }
	var known []pair
	for customer, isNew := range p.New {
		i := customer*len(p.Totals) + response
		predicted, actual := p.Outlooks[i].Count, p.Counts[i]
		if isNew {
			a.NewPredicted, a.NewActual = a.NewPredicted+predicted, a.NewActual+actual
			continue
		}
		known = append(known, pair{predicted, actual})
		a.Predicted, a.Actual = a.Predicted+predicted, a.Actual+actual
		a.PredictedAmount, a.ActualAmount = a.PredictedAmount+p.Outlooks[i].Amount, a.ActualAmount+p.Amounts[i]
		a.Deviance += poissonDeviance(actual, predicted)
		a.MAE += math.Abs(predicted - actual)
		a.RMSE += (predicted - actual) * (predicted - actual)
	}
	customers := float64(max(1, len(known)))
	a.Deviance, a.MAE, a.RMSE = a.Deviance/customers, a.MAE/customers, math.Sqrt(a.RMSE/customers)
	if a.Actual > 0 {
		a.TotalError = new(a.Predicted/a.Actual - 1)
	}
	slices.SortStableFunc(known, func(a, b pair) int { return cmp.Compare(a.predicted, b.predicted) })
	const leastInTenth = 2
	tenths := min(10, len(known)/leastInTenth)
	for tenth := range tenths {
		var predicted, actual []float64
		for _, c := range known[tenth*len(known)/tenths : (tenth+1)*len(known)/tenths] {
			predicted, actual = append(predicted, c.predicted), append(actual, c.actual)
		}
		mean, deviation := stat.MeanStdDev(actual, nil)
		a.Calibration = append(a.Calibration, Tenth{stat.Mean(predicted, nil), mean, stat.StdErr(deviation, float64(len(actual)))})
	}
	return a
}
