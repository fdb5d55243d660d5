package match

import "math"

// Costs are negative log probabilities.
const (
	// turnCost is that of a right angle.
	turnCost = 0.3
	// uTurnCost is that of turning round, and deadEndCost that of doing so where the road ends.
	uTurnCost, deadEndCost = 5.0, 3.0
	// borderCost is that of leaving the map, and again of returning to it.
	borderCost = 12.0
	// skipCost is what a wrong fix costs beyond one that is off the map.
	skipCost = 2.0
	// beam is how much worse than the best a hypothesis may be and still be followed.
	beam = 10.0
)

const (
	// tailDegrees makes the error of a fix a Student t, as buildings throw fixes far off.
	tailDegrees = 6.0
	// topSpeed is in metres a second, and a faster move is taken for a jump.
	topSpeed = 70
	// maxSkipped is the number of key fixes in a row that a route may pass over as wrong.
	maxSkipped = 2
	// planningSeconds is the interval from which slowness counts in full. Closer fixes show the road.
	planningSeconds = 45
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
	m := model{noise: noise, radius: 35 + 3.5*noise, spacing: max(20, 2.5*noise)}
	m.offMapCost = m.errorCost(m.radius)
	return m
}

// errorCost is the cost of a fix that lies some metres from the vehicle.
func (m *model) errorCost(metres float64) float64 {
	return (tailDegrees + 1) / 2 * math.Log(1+metres*metres/(tailDegrees*m.noise*m.noise))
}

// retreatCost is the cost of seeming to go back some metres, which takes the errors of two fixes.
func (m *model) retreatCost(metres float64) float64 { return metres * metres / (4 * m.noise * m.noise) }

// detourScale is the mean excess of a route over the straight line, β in Newson and Krumm (2009). It
// grows with the time that the vehicle had for turning.
func (m *model) detourScale(seconds float64) float64 { return m.noise + 1.25*seconds }

// reach is the farthest that two fixes can lie apart.
func (m *model) reach(seconds float64) float64 { return topSpeed*seconds + 2*m.radius }

// slowness is the share by which a road counts as longer than it is, since drivers prefer fast roads.
// It runs from 0 at 50 km/h to 1 at 25 km/h.
func slowness(kmh float64) float64 { return min(max(50/kmh-1, 0), 1) }
