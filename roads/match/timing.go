package match

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/roads/network"
)

const (
	// speedDrift is the variance that a vehicle's speed gains in a second, in (m/s)².
	speedDrift = 5
	// crawlSpeed is the metres a second below which a vehicle may be standing.
	crawlSpeed = 3
)

// mark says how many metres along its route a vehicle was, some seconds after the first fix.
type mark struct{ seconds, metres float64 }

// clock turns the marks along a route into the time spent on each link.
type clock struct {
	marks []mark
	steps []filterStep
	// ends and freeFlow give the metres and the seconds at the speed limit up to the end of each portion.
	ends, freeFlow []float64
}

// filterStep is what the backward pass of the smoother needs from the forward one.
type filterStep struct {
	metres, speed float64
	// The covariance of the two.
	metresVariance, covariance, speedVariance float64
}

// predicted returns the step some seconds later, for a speed that follows a Brownian motion.
func (f filterStep) predicted(seconds float64) filterStep {
	drift := speedDrift * seconds
	return filterStep{
		f.metres + seconds*f.speed, f.speed,
		f.metresVariance + seconds*(2*f.covariance+seconds*(f.speedVariance+drift/3)),
		f.covariance + seconds*(f.speedVariance+drift/2),
		f.speedVariance + drift,
	}
}

// smooth takes noise out of the marks with the smoother of Rauch, Tung and Striebel (1965). It leaves
// marks that are far apart in time almost as they are.
func (c *clock) smooth(noise float64) {
	c.steps = append(c.steps[:0], filterStep{metres: c.marks[0].metres, metresVariance: noise * noise, speedVariance: topSpeed * topSpeed})
	for i, m := range c.marks[1:] {
		p := c.steps[i].predicted(m.seconds - c.marks[i].seconds)
		spread := p.metresVariance + noise*noise
		surprise, kept := (m.metres-p.metres)/spread, noise*noise/spread
		c.steps = append(c.steps, filterStep{
			p.metres + p.metresVariance*surprise, p.speed + p.covariance*surprise,
			p.metresVariance * kept, p.covariance * kept, p.speedVariance - p.covariance*p.covariance/spread,
		})
	}
	for i := len(c.marks) - 2; i >= 0; i-- {
		f, later, seconds := &c.steps[i], c.steps[i+1], c.marks[i+1].seconds-c.marks[i].seconds
		p := f.predicted(seconds)
		metres, speed := later.metres-p.metres, later.speed-p.speed
		determinant := p.metresVariance*p.speedVariance - p.covariance*p.covariance
		a := (p.speedVariance*metres - p.covariance*speed) / determinant
		b := (p.metresVariance*speed-p.covariance*metres)/determinant + seconds*a
		f.metres += f.metresVariance*a + f.covariance*b
		f.speed += f.covariance*a + f.speedVariance*b
	}
	for i, step := range c.steps {
		// Vehicles wait before a junction and not after it, so a standstill gets the benefit of the doubt.
		c.marks[i].metres = step.metres - 1.5*noise*max(0, 1-math.Abs(step.speed)/crawlSpeed)
	}
}

// straighten makes the marks run from 0 to the route's length without going back. Each becomes the
// middle of the farthest point so far and the nearest one still to come.
func (c *clock) straighten(length float64) {
	farthest := 0.0
	for i, m := range c.marks {
		farthest = max(farthest, min(m.metres, length))
		c.steps[i].metres = farthest
	}
	nearest := length
	for i, m := range slices.Backward(c.marks) {
		nearest = min(nearest, max(m.metres, 0))
		c.marks[i].metres = (c.steps[i].metres + nearest) / 2
	}
	c.marks[0].metres, c.marks[len(c.marks)-1].metres = 0, length
}

// traversals times a route whose first mark is at a Unix time in microseconds. Between two marks,
// links share the time as they would at their speed limits.
func (c *clock) traversals(r *route, start int64, noise float64) []Traversal {
	c.smooth(noise)
	c.straighten(r.length())
	c.measureInFreeFlow(r.net, r.portions)
	result := make([]Traversal, len(r.portions))
	next, entered := 1, 0.0
	for i, portion := range r.portions {
		for next < len(c.marks)-1 && c.marks[next].metres < c.freeFlow[i] {
			next++
		}
		from, to := c.marks[next-1], c.marks[next]
		left := to.seconds
		if c.freeFlow[i] < to.metres {
			left = from.seconds + (to.seconds-from.seconds)*(c.freeFlow[i]-from.metres)/(to.metres-from.metres)
		}
		// Times are whole milliseconds, and even a link of no length takes one.
		left = max(math.Round(left*1e3), entered+1)
		result[i] = Traversal{portion.Link, start + int64(entered)*1e3, (left - entered) / 1e3, math.Round((portion.To-portion.From)*100) / 100}
		entered = left
	}
	return result
}

// measureInFreeFlow changes the unit of the marks' distances to seconds at the speed limit.
func (c *clock) measureInFreeFlow(net *network.Network, portions []network.Portion) {
	c.ends, c.freeFlow = c.ends[:0], c.freeFlow[:0]
	metres, seconds := 0.0, 0.0
	for _, portion := range portions {
		metres += portion.To - portion.From
		seconds += (portion.To - portion.From) * 3.6 / net.Speed(portion.Link)
		c.ends, c.freeFlow = append(c.ends, metres), append(c.freeFlow, seconds)
	}
	at := 0
	for i, m := range c.marks {
		for at < len(portions)-1 && c.ends[at] < m.metres {
			at++
		}
		c.marks[i].metres = c.freeFlow[at] - (c.ends[at]-m.metres)*3.6/net.Speed(portions[at].Link)
	}
}
