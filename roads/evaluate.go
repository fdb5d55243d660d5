package roads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// The methods that [Evaluate] compares, besides "pooled" and the dissertation's estimator with each [Basis].
const (
	// SeparateHoursMethod and NoHoursMethod are the log-normal mixture with SeparateHours and NoHours.
	SeparateHoursMethod = "separate-hours"
	NoHoursMethod       = "no-hours"
	NadarayaWatson      = "nadaraya-watson"
	NearestNeighbours   = "nearest-neighbours"
)

// Methods returns the names of the methods that [Evaluate] compares.
func Methods() []string {
	return []string{
		string(Pooled), string(LogNormalMixture), string(GammaMixture), string(LogNormal), string(Gamma),
		SeparateHoursMethod, NoHoursMethod, NadarayaWatson, NearestNeighbours,
	}
}

// CheckMethods reports a name that is not among [Methods].
func CheckMethods(names []string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, checkChoice("method", name, Methods()...))
	}
	return err
}

// Evaluation holds the scores of methods on trips that they were not fitted on.
type Evaluation struct {
	TrainingTrips int           `json:"training_trips"`
	TestTrips     int           `json:"test_trips"`
	TestSamples   int           `json:"test_samples"`
	Methods       []MethodScore `json:"methods"`
	// Arrivals are for all trips, and for the shorter and the longer half by distance.
	Arrivals []ArrivalScore `json:"arrivals"`
	Notes    []string       `json:"notes,omitempty"`
	// Model is the default fit of the training trips.
	Model *Model `json:"-"`
}

// Scores are mean log densities of the pace, by equations 4.15 and 4.16. Higher is better.
type Scores struct {
	Samples int     `json:"samples"`
	Type1   float64 `json:"type1"`
	Type2   float64 `json:"type2"`
}

// MethodScore is the scores of one method.
type MethodScore struct {
	Method string `json:"method"`
	Scores
	// ByHour is for each hour of the day. An hour without samples has zeros.
	ByHour [hoursPerDay]Scores `json:"by_hour"`
}

// Evaluate fits methods on the training samples, with settings chosen among those alone, and scores
// them on the test samples. Each method but the pooled one is fitted once for each type. The pooled
// method is always scored, and with no names given, all are. As the others are slow, the
// methods are then compared on evenly spaced trips with at most 400,000 training samples.
func Evaluate(ctx context.Context, training, test *Samples, methods ...string) (*Evaluation, error) {
	if err := CheckMethods(methods); err != nil {
		return nil, err
	}
	if training.rows == 0 || test.rows == 0 {
		return nil, errors.New("there are too few trips to hold some out; at least 5 are needed")
	}
	if training.net != test.net {
		return nil, errors.New("the training and test samples are of different networks")
	}
	model, err := Fit(ctx, training, Options{})
	if err != nil {
		return nil, err
	}
	e := &Evaluation{TrainingTrips: training.trips, TestTrips: test.trips, TestSamples: test.rows, Model: model, Notes: slices.Clone(model.Summary().Notes)}
	trips, err := test.allTrips(ctx)
	if err != nil {
		return nil, err
	}
	e.Arrivals = model.scoreArrivals(trips)
	c := contest{model: model, training: training, test: test, samples: slices.Concat(trips...), fits: map[Options]*dissertation{}}
	if every := (training.rows + contestSamples - 1) / contestSamples; len(methods) == 0 && every > 1 {
		if err := c.thin(ctx, every); err != nil {
			return nil, err
		}
		e.Notes = append(e.Notes, fmt.Sprintf("the methods were fitted on 1 in %d training trips, to save time; name methods with --methods to fit them on all", every))
	}
	names := slices.DeleteFunc(Methods(), func(name string) bool {
		return name != string(Pooled) && len(methods) > 0 && !slices.Contains(methods, name)
	})
	for i, name := range names {
		if name == NearestNeighbours && !model.net.HasCoordinates() {
			e.Notes = append(e.Notes, "nearest neighbours are left out, as the network has no coordinates")
			continue
		}
		ctx := progress.Within(ctx, fmt.Sprintf("%s (%d of %d)", name, i+1, len(names)))
		progress.Start(ctx, "scoring", 0)
		score, err := c.scoreMethod(ctx, name)
		if err != nil {
			return nil, err
		}
		e.Methods = append(e.Methods, score)
	}
	return e, nil
}

// contest holds what the methods share.
type contest struct {
	model          *Model
	training, test *Samples
	samples        []sample
	seen           *survey
	graph          *linkGraph
	fits           map[Options]*dissertation
}

// contestSamples is how many the methods are compared on by default.
const contestSamples = 400_000

// thin keeps one in so many training trips, and about contestSamples of the test samples at most.
func (c *contest) thin(ctx context.Context, every int) error {
	c.training, c.test = c.training.part(foldPass{Fold: fold{0, every}}), c.test.part(foldPass{Fold: fold{0, 1 + c.test.rows/contestSamples}})
	trips, err := c.test.allTrips(ctx)
	if c.samples = slices.Concat(trips...); err == nil {
		c.model, err = Fit(ctx, c.training, Options{})
	}
	return err
}

func (c *contest) scoreMethod(ctx context.Context, name string) (result MethodScore, err error) {
	var byType [2][]scored
	for i, objective := range []Objective{Type1, Type2} {
		if name == string(Pooled) && i > 0 {
			byType[i] = byType[0]
		} else if byType[i], err = c.score(ctx, name, objective); err != nil {
			return result, err
		}
	}
	result = MethodScore{Method: name, Scores: scoresOf(byType)}
	var byHour [hoursPerDay][2][]scored
	for i, scores := range byType {
		for _, s := range scores {
			hour := weekTime(s.When).slot() % hoursPerDay
			byHour[hour][i] = append(byHour[hour][i], s)
		}
	}
	for hour, scores := range byHour {
		result.ByHour[hour] = scoresOf(scores)
	}
	return result, nil
}

func (c *contest) score(ctx context.Context, name string, objective Objective) (_ []scored, err error) {
	if name == string(Pooled) {
		return c.scoreEstimator(ctx, c.model.links)
	}
	if c.seen == nil {
		if c.seen, err = c.training.survey(ctx); err != nil {
			return nil, err
		}
		c.graph = newLinkGraph(c.seen.net)
	}
	options := Options{Dissertation, LogNormalMixture, SmoothHours, objective}
	switch name {
	case NadarayaWatson:
		return nadarayaWatson(c.graph).score(ctx, c.training, c.test, objective)
	case NearestNeighbours:
		return nearestNeighbours(c.seen.net).score(ctx, c.training, c.test, objective)
	case NoHoursMethod:
		options.Hours = NoHours
	case SeparateHoursMethod: // the same fit, read without the kernel
	default:
		options.Basis = Basis(name)
	}
	if c.fits[options] == nil {
		work, err := newHourlyFit(ctx, c.training, c.seen, c.graph, options)
		if err != nil {
			return nil, err
		}
		if c.fits[options], _, err = work.run(ctx, false); err != nil {
			return nil, err
		}
	}
	fitted := *c.fits[options]
	if name == SeparateHoursMethod {
		fitted.Hours = SeparateHours
	}
	return c.scoreEstimator(ctx, &fitted)
}

func (c *contest) scoreEstimator(ctx context.Context, e estimator) ([]scored, error) {
	ofSeconds, err := logDensities(ctx, e, c.samples)
	scores := make([]scored, len(c.samples))
	for i, s := range c.samples {
		scores[i] = scored{observation{Link: s.Link, When: s.When}, ofSeconds[i] + math.Log(freeSeconds(c.model.net, s.Link, float64(s.Metres)))}
	}
	return scores, err
}

func scoresOf(byType [2][]scored) Scores {
	return Scores{len(byType[0]), meanLogDensity(byType[0], Type1), meanLogDensity(byType[1], Type2)}
}

func meanLogDensity(scores []scored, objective Objective) float64 {
	counts := map[network.Link]int{}
	for _, s := range scores {
		counts[s.Link]++
	}
	sum, total := 0.0, 0.0
	for _, s := range scores {
		weight := objective.weight(counts[s.Link])
		sum, total = sum+weight*s.logDensity, total+weight
	}
	return sum / max(total, 1)
}

// Table returns the columns method, hour, samples, type1 and type2: a row for each method with the
// hour "all", and if asked, one for each hour with samples.
func (e *Evaluation) Table(byHour bool) *table.Table {
	var methods, hours []string
	var samples []int
	var type1, type2 []float64
	add := func(method, hour string, s Scores) {
		methods, hours, samples = append(methods, method), append(hours, hour), append(samples, s.Samples)
		type1, type2 = append(type1, s.Type1), append(type2, s.Type2)
	}
	for _, m := range e.Methods {
		add(m.Method, "all", m.Scores)
	}
	for hour := 0; byHour && hour < hoursPerDay; hour++ {
		for _, m := range e.Methods {
			if m.ByHour[hour].Samples > 0 {
				add(m.Method, strconv.Itoa(hour), m.ByHour[hour])
			}
		}
	}
	return table.New(table.Texts("method", methods), table.Texts("hour", hours), table.Wholes("samples", samples),
		table.Numbers("type1", type1), table.Numbers("type2", type2))
}
