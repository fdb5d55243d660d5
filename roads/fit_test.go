package roads

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/mixture"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

func TestFitFindsTheRushOnWeekdaysOnly(t *testing.T) {
	m, arterial := townModel(), network.Link(0)
	median := func(at time.Time) float64 {
		return m.Link(arterial, at).Quantile(0.5) / town().FreeFlowSeconds(arterial)
	}
	// The simulated pace is 1.1, and 1.8 in the rush, with waits at some junctions on top.
	near(t, "the pace at noon", median(wednesday(12)), 1.15, 0.15)
	near(t, "the pace in the rush", median(wednesday(8)), 1.8, 0.25)
	near(t, "the pace on Sunday morning", median(wednesday(4*24+8)), 1.2, 0.2)
}

func TestIntervalsCoverNewTrips(t *testing.T) {
	for _, group := range townModel().scoreArrivals(must(samplesOn(town(), 4000, 2).allTrips(background))) {
		for _, claim := range []float64{0.5, 0.8, 0.9} {
			near(t, "the coverage of "+group.Group+" trips", group.Interval(claim).Covered, claim, 0.04)
		}
	}
}

// Two roads have the same times on each link. On one a trip is jammed throughout or not at all, and on
// the other each link has its own luck.
func TestARoadThatJamsGetsTheLongerTail(t *testing.T) {
	const links = 8
	random, lengths, rows := rand.New(rand.NewPCG(1, 1)), []string{"link,length_m"}, []string{"trip,link,time,seconds"}
	for link := range 2 * links {
		lengths = append(lengths, fmt.Sprintf("%d,140", link))
	}
	for trip := range 1600 {
		slow := random.Float64() < 0.15
		for link := range links {
			seconds := 10 * math.Exp(0.1*random.NormFloat64())
			if trip%2 == 0 && slow || trip%2 == 1 && random.Float64() < 0.15 {
				seconds *= 4
			}
			rows = append(rows, fmt.Sprintf("%d,%d,2024-06-05T08:0%d:00,%v", trip, trip%2*links+link, link, seconds))
		}
	}
	net := must(network.FromTable(read(network.Schema(), strings.Join(lengths, "\n"))))
	m := must(Fit(background, must(NewSamples(background, net, read(SampleSchema(), strings.Join(rows, "\n")))), Options{}))
	// The true medians and 95% quantiles: all or none of the links slow, and one or three of them.
	for road, want := range [][2]float64{{81, 325}, {112, 171}} {
		var steps []Step
		for link := range links {
			steps = append(steps, Step{Link: network.Link(road*links + link), Metres: 140})
		}
		arrival := m.Arrival(steps, wednesday(8))
		near(t, "the median", arrival.Quantile(0.5), want[0], 0.12*want[0])
		near(t, "the 95% quantile", arrival.Quantile(0.95), want[1], 0.2*want[1])
	}
}

func TestThePooledMethodBeatsTheOthersOnThinLinks(t *testing.T) {
	net := must(city.Streets(3, 1))
	e := must(Evaluate(background, samplesOn(net, 120, 1), samplesOn(net, 200, 2)))
	if len(e.Methods) != len(Methods()) {
		t.Fatalf("%d methods were scored", len(e.Methods))
	}
	for _, m := range e.Methods[1:] {
		if best := e.Methods[0]; !(m.Type1 < best.Type1 && m.Type2 < best.Type2 && m.Type1 > -3) {
			t.Errorf("%s scores %v, and the pooled method %v", m.Method, m.Scores, best.Scores)
		}
	}
}

// The importances must maximise problem 4.9 or 4.10 as the dissertation first states it. At the
// optimum its constraint holds, and no importance can grow with gain.
func TestImportancesSolveTheUntransformedProblem(t *testing.T) {
	net := must(city.Streets(3, 1))
	observations := must(samplesOn(net, 40, 1).groupsBySlot(background, true))[0]
	for _, objective := range []Objective{Type1, Type2} {
		pass := spatialPass{spatialSettings{Basis: Gamma, Objective: objective, Spread: 2}, allSlots, newLinkGraph(net)}
		all := must(pass.fitDensities(background, observations))
		problem, masses := pass.importanceProblem(all, observations)
		shares := must(mixture.Solve(background, problem.Likelihoods, problem.Options)).Weights
		gains, costs, total, constraint := make([]float64, len(shares)), make([]float64, len(shares)), 0.0, 0.0
		for _, run := range linkRuns(observations) {
			similar, weight := map[network.Link]float64{noLink: 1}, objective.weight(len(run))
			for _, reached := range pass.graph.diffuse(nil, run[0].Link, 2) {
				similar[reached.link] = reached.weight
			}
			for _, x := range logPaces(run) {
				terms, sum := make([]float64, len(shares)), 0.0
				for i, link := range all.Links {
					terms[i] = similar[link] * math.Exp(all.Bases[i].logDensity(x, math.Exp(x)))
					sum, constraint = sum+shares[i]/masses[i]*terms[i], constraint+weight*shares[i]/masses[i]*similar[link]
				}
				for i, link := range all.Links {
					gains[i], costs[i] = gains[i]+weight*terms[i]/sum, costs[i]+weight*similar[link]
				}
				total += weight
			}
		}
		near(t, "the constraint", constraint, total, 1e-6)
		for i := range gains {
			near(t, "the gain beyond the cost", max(gains[i]/costs[i], 1), 1, 1e-4)
		}
	}
}

func TestTheSameDataGivesTheSameBytes(t *testing.T) {
	var text bytes.Buffer
	net := must(city.Streets(3, 1))
	must(0, drivesOn(net, 100, 3).Write(background, &text, table.CSV))
	lines := slices.Collect(strings.Lines(text.String()))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, options := range []Options{{}, {Method: Dissertation, Basis: GammaMixture, Objective: Type2}} {
		var files [2][]byte
		for i := range files {
			runtime.GOMAXPROCS(1 + 3*i)
			slices.Reverse(lines[1:])
			files[i] = bytesOf(must(Fit(background, must(NewSamples(background, net, read(SampleSchema(), strings.Join(lines, "")))), options)))
		}
		loaded := must(Load(bytes.NewReader(files[0])))
		if !bytes.Equal(files[0], files[1]) || !bytes.Equal(files[0], bytesOf(loaded)) {
			t.Errorf("%v: threads, the order of rows or loading changed the model", options)
		}
		d := loaded.Link(5, wednesday(3))
		near(t, "a loaded distribution's mass", integral(-12, 22, func(x float64) float64 { return math.Exp(x) * d.Density(math.Exp(x)) }), 1, 1e-3)
	}
}

func TestTheTimetableHoldsTheMeansOfTheDistributions(t *testing.T) {
	net := must(city.Streets(3, 1))
	for _, m := range []*Model{townModel(), must(Fit(background, samplesOn(net, 200, 1), Options{Method: Dissertation}))} {
		r := m.links.newReader()
		var means [slots]paceMeans
		for link := range network.Link(m.net.Links()) {
			r.load(link)
			r.means(&means)
			for slot, got := range means {
				d := r.at(middleOf(slot), m.net.Length(link))
				near(t, "a mean", got.mean, d.Mean()/d.free, 1e-9)
				near(t, "a mean logarithm", got.meanLog, d.sum(func(b *base, _ float64) float64 { return b.MeanLog }, 0), 1e-9)
			}
		}
	}
}

func TestCountsAgreeWithAMap(t *testing.T) {
	const owners = 5000
	random, c, want := rand.New(rand.NewPCG(1, 1)), counts{Starts: make([]uint32, owners+1)}, map[tally]float32{}
	for range 6 {
		batch := make([]tally, random.IntN(400))
		for i := range batch {
			batch[i] = tally(random.IntN(9)*600)<<cellBits | tally(random.IntN(40)*70)
			want[batch[i]]++
		}
		sorted, _ := sortTallies(batch, nil, owners)
		c.add(sorted)
	}
	got := map[tally]float32{}
	for owner := range owners {
		cells, counts := c.of(owner)
		for i, cell := range cells {
			got[tally(owner)<<cellBits|tally(cell)] = counts[i]
		}
	}
	if !maps.Equal(got, want) || len(c.Cells) != len(want) {
		t.Errorf("got %d cells, want %d, or other counts", len(c.Cells), len(want))
	}
}

func TestOddSamplesStillGiveEveryLinkADistribution(t *testing.T) {
	const header = "trip,link,time,seconds,length_m\n"
	net := must(network.FromTable(read(network.Schema(), "link,length_m\na,100\nb,0\nc,5000\n")))
	for name, rows := range map[string]string{
		"one row": "1,a,2024-06-05T08:00:00,10,\n",
		"ties":    strings.Repeat("1,a,2024-06-05T08:00:00,10,\n2,a,2024-06-05T08:00:00,10,\n", 40),
		"extremes": "1,a,2024-06-05T08:00:00,1e-300,\n2,b,2024-06-08T08:00:00,86400,\n3,a,1950-01-01T00:00:00,5,0\n" +
			"4,a,2024-06-05T08:00:00,9,\n5,b,2024-06-05T08:00:00,1,\n",
	} {
		samples := must(NewSamples(background, net, read(SampleSchema(), header+rows)))
		for _, options := range []Options{{}, {Method: Dissertation}, {Method: Dissertation, Basis: Gamma, Hours: SeparateHours}} {
			m := must(Load(bytes.NewReader(bytesOf(must(Fit(background, samples, options))))))
			values := must(m.Score(background, samples))
			for link := range network.Link(3) {
				d := m.Link(link, wednesday(100))
				values = append(values, d.Mean(), d.Quantile(0.95), d.LogDensity(1e9), d.Divergence(), m.Arrival([]Step{{Link: link, Metres: net.Length(link)}}, wednesday(8)).Mean())
			}
			if slices.ContainsFunc(values, func(value float64) bool { return math.IsNaN(0 * value) }) {
				t.Errorf("%s, %v: %v", name, options, values)
			}
		}
	}
}

func TestScoresKeepTheOrderOfRows(t *testing.T) {
	samples := must(NewSamples(background, town(), read(SampleSchema(),
		"trip,link,time,seconds\nz,L3,2024-06-05T08:00:00,20\nz,nowhere,2024-06-05T08:00:00,20\na,L1,2024-06-05T12:00:00,9\na,L1,2024-06-05T12:00:00,0\n")))
	scores := must(townModel().Score(background, samples))
	near(t, "the first score", scores[0], townModel().Link(2, wednesday(8)).LogDensity(20), 1e-6)
	near(t, "the third score", scores[2], townModel().Link(0, wednesday(12)).LogDensity(9), 1e-6)
	if !math.IsNaN(scores[1]) || !math.IsNaN(scores[3]) || len(samples.Notes) != 2 || !strings.Contains(samples.Notes[0], `line 3, link "nowhere"`) {
		t.Errorf("scores %v with notes %q", scores, samples.Notes)
	}
}

func TestHoursFollowTheDatasZone(t *testing.T) {
	for _, location := range []*time.Location{must(time.LoadLocation("Asia/Tokyo")), time.FixedZone("", 9*3600)} {
		rows := read(SampleSchema(), "trip,link,time,seconds\n1,L1,2024-06-07T23:10:00Z,20\n") // Saturday morning there
		rows.Column("time").Location = location
		m := must(Load(bytes.NewReader(bytesOf(must(Fit(background, must(NewSamples(background, town(), rows)), Options{}))))))
		if m.Summary().WeekendSamples[8] != 1 || m.BusiestTime().UTC().Format(time.DateTime) != "2024-06-07 23:30:00" {
			t.Errorf("in %v the busiest time is %v", location, m.BusiestTime())
		}
	}
}

func TestLoadRefusesPartsThatDoNotFit(t *testing.T) {
	damaged, file := townModel().saved, bytes.Buffer{}
	damaged.Timetable = &timetable{}
	must(0, modelfile.Write(&file, Kind, fileVersion, damaged))
	if _, err := Load(&file); !errors.Is(err, modelfile.ErrAltered) {
		t.Errorf("got %v", err)
	}
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(background)
	cancel()
	if _, err := Fit(ctx, samplesOn(town(), 5, 1), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
