package customers

import (
	"github.com/habitcast/habitcast/internal/lasso"
)

// Model is a fitted response model. It is immutable, and safe for concurrent use.
type Model struct{ parameters }

// parameters are everything that a model file holds.
type parameters struct {
	Kind       ModelKind
	Space      *space
	Responses  []responseModel
	Attributes *attributes
	Timezone   string
	Until      int64
	Seen       Data
	Notes      []string
}

// responseModel is the model of one type of response.
type responseModel struct {
	intensity
	Calendar calendar
	// Forgetting is the daily rate at which old responses lose their say in a customer's own rate.
	// Real customers change, so it pays to trust the recent past more.
	Forgetting float64
	// Ceiling bounds simulated rates, at an own rate of 1, a little above any that the log showed.
	Ceiling      float64
	Fit          Convergence
	Amounts      *amountModel // nil if the response has none
	Groups       *groupModel  // nil if none are used
	Shocks       shocks
	Independence Independence
	// GridGap certifies the prior's weights; see package mixture.
	GridGap float64
}

// Convergence reports on a penalised fit.
type Convergence struct {
	// Penalty is the L1 penalty for each response, as chosen on held-out data.
	Penalty float64 `json:"penalty"`
	// Weights counts the weights that are not zero.
	Weights int `json:"weights"`
	// Violation is the largest breach of the optimality conditions, as a share of the penalty.
	Violation float64 `json:"violation"`
	// Converged says that the violation is at most 1e-4.
	Converged bool `json:"converged"`
}

func convergenceOf(fit lasso.Fit) Convergence {
	c := Convergence{Penalty: fit.Penalty, Violation: fit.Violation, Converged: fit.Converged}
	for _, weight := range fit.Weights {
		c.Weights += int(indicator(weight != 0))
	}
	return c
}

// courses sets the responses against the days of a period.
func courses(responses []responseModel, during period) []course {
	list := make([]course, len(responses))
	for response, model := range responses {
		list[response] = course{model.intensity, response, model.Calendar.warp(during)}
	}
	return list
}
