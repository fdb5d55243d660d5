package match

import "math"

// Costs are negative log probabilities.
var (
	// tailDegrees makes the error of a fix a Student t, as buildings throw fixes far off.
	tailDegrees = 6.0
	// turnCost is that of a right angle.
	turnCost = 0.5
	// uTurnCost is that of turning round, and deadEndCost that of doing so where the road ends.
	uTurnCost, deadEndCost = 6.0, 3.0
	// borderCost is that of leaving the map, and again of returning to it.
	borderCost = 12.0
	// beam is how much worse than the best a hypothesis may be and still be followed.
	beam = 12.0

	PRadius0, PRadius1, PSpace0, PSpace1 = 35.0, 3.5, 20.0, 3.0
	PB0, PB1, PB2, PB3 = 2.0, 0.3, 0.03, 0.5
	PPace, PTrim, PSkip, PAccel = 0.5, 1.5, 2.0, 1.0
)

const (
	// topSpeed is in metres a second, and a faster move is taken for a jump.
	topSpeed = 70
	// maxSkipped is the number of key fixes in a row that a route may pass over as wrong.
	maxSkipped = 2
)

// model holds the scales that follow from the noise, in metres.
type model struct {
	noise float64
	// radius is how far from a fix its road may be.
	radius float64
	// spacing is the least distance between key fixes, as closer ones show noise and not movement.
	spacing float64
	// offMapCost is that of a fix which is on no road of the map.
	offMapCost float64
}

func newModel(noise float64) model {
	m := model{noise: noise, radius: PRadius0 + PRadius1*noise, spacing: max(PSpace0, PSpace1*noise)}
	m.offMapCost = m.errorCost(m.radius)
	return m
}

// errorCost is the cost of a fix that lies some metres from the vehicle.
func (m *model) errorCost(metres float64) float64 {
	return (tailDegrees + 1) / 2 * math.Log(1+metres*metres/(tailDegrees*m.noise*m.noise))
}

// detourScale is the mean excess of a route over the straight line, β in Newson and Krumm (2009). It
// grows with the room that the vehicle had for turning.
func (m *model) detourScale(metres, seconds float64) float64 {
	return PB0 + PB1*m.noise + PB2*metres + PB3*min(seconds, metres/3)
}

// reach is the farthest that two fixes can lie apart.
func (m *model) reach(seconds float64) float64 { return topSpeed*seconds + 2*m.radius }

// slowness is the factor by which a metre of road counts, since drivers prefer fast roads.
func slowness(kmh float64) float64 { return min(max(math.Pow(50/kmh, PPace), 1), 2) }
