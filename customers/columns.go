package customers

import "math"

// column is one element of the state.
type column struct {
	role   role
	kind   uint16
	window int
	other  int // the second event type of a product, or the number of a static feature
}

type role uint8

const (
	countRole   role = iota // the number of events in a window
	amountRole              // the total of their sizes
	productRole             // the product of the count features of two stimuli
	staticRole
)

// productSpacing thins out the windows that have products, counted from the longest but one.
const productSpacing = 3

func (s *space) columns() (columns []column) {
	for kind := range uint16(s.kinds()) {
		for window := range s.Windows {
			columns = append(columns, column{countRole, kind, window, 0})
		}
		if int(kind) < len(s.Scales) && s.Scales[kind].Typical != 0 {
			for window := range s.Windows {
				columns = append(columns, column{amountRole, kind, window, 0})
			}
		}
	}
	for kind := len(s.Words.Responses); s.Synergy && kind < len(s.Scales); kind++ {
		for other := kind + 1; other < len(s.Scales); other++ {
			for window := max(0, len(s.Windows)-2); window >= 0; window -= productSpacing {
				columns = append(columns, column{productRole, uint16(kind), window, other})
			}
		}
	}
	for static := range s.Statics {
		columns = append(columns, column{role: staticRole, kind: math.MaxUint16, other: static})
	}
	return columns
}

func (s *space) columnName(c column) string {
	window, types := DurationText(duration(s.Windows[c.window])), s.Words.types()
	switch {
	case c.role == staticRole:
		return s.Statics[c.other]
	case c.role == productRole:
		return types[c.kind] + "_and_" + types[c.other] + "_" + window
	case c.role == amountRole:
		return types[c.kind] + "_amount_" + window
	case int(c.kind) < len(types):
		return types[c.kind] + "_count_" + window
	}
	return boundaryNames[int(c.kind)-len(types)] + "_within_" + window
}

// isOwn reports whether a column is made of the customer's own responses.
func (s *space) isOwn(c column) bool { return s.Words.isResponse(c.kind) }

// isStimulus reports whether a column is made of contacts.
func (s *space) isStimulus(c column) bool { return !s.isOwn(c) && int(c.kind) < len(s.Scales) }

// factors returns the penalty factors that hold at zero the columns that are not allowed.
func (s *space) factors(allowed func(column) bool) (factors []float64) {
	for _, c := range s.columns() {
		if allowed(c) {
			factors = append(factors, 1)
		} else {
			factors = append(factors, math.Inf(1))
		}
	}
	return factors
}

func (c column) isProduct() bool { return c.role == productRole }
