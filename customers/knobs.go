package customers

import (
	"os"
	"strconv"
)

func knob(name string, def float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return def
}

var knobGrid = func() []struct{ shape, lowest, highest, spacing float64 } {
	g := []struct{ shape, lowest, highest, spacing float64 }{{1, -4, 4, 2}, {knob("shape", 4), -5, 7, 1}}
	if knob("narrow", 1) == 1 {
		g = append(g, struct{ shape, lowest, highest, spacing float64 }{40, -1, 1, 0.5})
	}
	return g
}()
