package roads

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/roads/network"
)

// Model holds a network and the distributions of its links. It is safe for concurrent use.
type Model struct {
	saved    saved
	net      *network.Network
	location *time.Location
	links    estimator
	// vertices counts those that searches tell apart.
	vertices  int
	stretches roadStretches
	// readers and searches hold working memory.
	readers, searches sync.Pool
	premiums          premiumCache
}

func (m *Model) prepare() {
	if marks := m.saved.Landmarks; m.net.HasCoordinates() {
		m.vertices, m.stretches = int(slices.Max(marks.Vertices))+1, m.layOutRoads()
	}
	m.readers.New = func() any { return m.links.newReader() }
	m.searches.New = func() any { return &search{model: m} }
}

// Summary says what a model was fitted on, and how.
type Summary struct {
	Options
	// Chosen is set for the method Dissertation.
	Chosen *Chosen `json:"chosen,omitempty"`

	Links         int `json:"links"`
	ObservedLinks int `json:"links_with_samples"`
	Samples       int `json:"samples"`
	Trips         int `json:"trips"`
	// First and Last are times in the form of RFC 3339, and Zone is the clock of hours and weekends.
	First string `json:"first"`
	Last  string `json:"last"`
	Zone  string `json:"time_zone"`
	// WeekdaySamples and WeekendSamples count the samples of each hour.
	WeekdaySamples [hoursPerDay]int `json:"weekday_samples_by_hour"`
	WeekendSamples [hoursPerDay]int `json:"weekend_samples_by_hour"`

	// Shrinkage is the fit of the method Pooled on left-out samples, and Calibration that of arrival
	// times on left-out trips.
	Shrinkage   *Convergence `json:"shrinkage,omitempty"`
	Calibration Convergence  `json:"calibration"`
	Notes       []string     `json:"notes,omitempty"`
}

// Chosen holds what validation trips chose for the dissertation's estimator, and how its fit ended.
type Chosen struct {
	Bandwidth     float64 `json:"bandwidth,omitempty"`     // r
	Spread        float64 `json:"diffusion"`               // β
	Concentration float64 `json:"concentration,omitempty"` // ξ
	// OtherDays is the weight of weekdays at weekends, and the other way round.
	OtherDays float64 `json:"other_days,omitempty"`
	// Densities counts the basis densities with importance, and Gap is the largest of any hour.
	Densities int     `json:"basis_densities"`
	Gap       float64 `json:"gap"`
}

// Summary describes the model.
func (m *Model) Summary() Summary { return m.saved.Summary }

// Network returns the network that the model was fitted on.
func (m *Model) Network() *network.Network { return m.net }

// Location returns the clock of the model's hours and weekends.
func (m *Model) Location() *time.Location { return m.location }

// SampleCount returns how many samples a link had.
func (m *Model) SampleCount(link network.Link) int { return int(m.saved.Samples[link]) }

func (m *Model) weekTime(t time.Time) weekTime { return weekTimeOf(t.In(m.location)) }

// Link returns the distribution of the seconds on a whole link that is entered at a time.
func (m *Model) Link(link network.Link, at time.Time) Distribution {
	r := m.readers.Get().(reader)
	defer m.readers.Put(r)
	r.load(link)
	return r.at(m.weekTime(at), m.net.Length(link)).detached()
}

// Score returns the log density of the seconds in each row of the samples' table, or NaN for a row
// that was left out.
func (m *Model) Score(ctx context.Context, samples *Samples) ([]float64, error) {
	if !slices.Equal(samples.net.Spec().IDs, m.net.Spec().IDs) {
		return nil, errors.New("the samples are of another network than the model's")
	}
	if zoneOf(samples.first.Location(), samples.last) != zoneOf(m.location, samples.last) {
		return nil, errors.New("the samples' times are on another clock than the model's; set their column's Location to the model's")
	}
	if samples.tableRows == 0 {
		return nil, errors.New("the samples were read in parts, so their rows have no order; read the table, and use NewSamples")
	}
	progress.Start(ctx, "scoring", 0)
	all := make([]sample, 0, samples.rows)
	if err := eachTrip(ctx, samples.shards, func(trip []sample) { all = append(all, trip...) }); err != nil {
		return nil, err
	}
	scores, err := logDensities(ctx, m.links, all)
	byRow := blanks(samples.tableRows)
	for i, s := range all {
		byRow[s.Row] = scores[i]
	}
	return byRow, err
}
