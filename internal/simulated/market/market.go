package market

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/vec"
)

// Market is a world in motion. Its luck depends on the seed, the day and the customer alone, so two
// copies differ only by the consequences of their contacts.
type Market struct {
	World
	Day int
	// Purchases and Revenue are sums of expected values, which are far steadier than what happened.
	Purchases, Revenue float64

	people  []person
	traces  []trace
	levels  []float64 // by person and trace
	buzz    []float64 // by group: recent purchases over the usual
	history []events.Event
}

type person struct {
	name       string
	rates      [2]float64 // of purchases and visits
	basket     float64
	leaves     float64
	lastBought int
}

type trace struct {
	Memory
	response int
	kept     float64 // overnight
}

var responseNames = [2]string{"purchase", "visit"}

// NoContact is the choice of no channel.
const NoContact = -1

// New returns the market on its first day.
func New(world World) *Market {
	m, source := &Market{World: world, buzz: slices.Repeat([]float64{1}, world.Groups)}, rand.NewPCG(world.Seed, math.MaxUint64)
	random := rand.New(source)
	for i := range world.Customers {
		p := person{name: fmt.Sprintf("c%06d", i+1), basket: world.Basket * math.Exp(0.5*random.NormFloat64()), leaves: math.Inf(1), lastBought: -999}
		own := 1.0
		if world.Shape > 0 {
			own = distuv.Gamma{Alpha: world.Shape, Beta: world.Shape, Src: source}.Rand()
		}
		if p.rates = [2]float64{own * world.Purchase.Rate, math.Sqrt(own) * world.Visit.Rate}; world.Lifetime > 0 {
			p.leaves = world.Lifetime * random.ExpFloat64()
		}
		m.people = append(m.people, p)
	}
	for response, r := range []Response{world.Purchase, world.Visit} {
		for _, memory := range r.Memories {
			m.traces = append(m.traces, trace{memory, response, math.Exp(-1 / memory.Days)})
		}
	}
	m.levels = make([]float64, len(m.people)*len(m.traces))
	return m
}

// After returns the market after some weeks of the firm's habit.
func After(world World, weeks int) *Market {
	m := New(world)
	for range weeks {
		m.Week(m.Habit())
	}
	return m
}

// Clone returns a copy that goes on by itself.
func (m *Market) Clone() *Market {
	c := *m
	c.people, c.levels, c.buzz, c.history = slices.Clone(m.people), slices.Clone(m.levels), slices.Clone(m.buzz), slices.Clip(m.history)
	return &c
}

// User returns the id of a customer.
func (m *Market) User(customer int) string { return m.people[customer].name }

// Today returns the start of the coming day.
func (m *Market) Today() time.Time { return Start.AddDate(0, 0, m.Day) }

// Log returns what has happened so far.
func (m *Market) Log() (*events.Log, error) { return events.New(m.history, time.UTC) }

// Habit returns the channel, or NoContact, that the firm would pick for each customer this week.
func (m *Market) Habit() []int {
	const recentDays = 56
	random, choices := rand.New(rand.NewPCG(m.Seed, 1<<32+uint64(m.Day))), make([]int, len(m.people))
	for i, p := range m.people {
		left := random.Float64()
		choices[i] = slices.IndexFunc(m.Channels, func(c Channel) bool {
			if m.Day-p.lastBought < recentDays {
				left -= c.Recent
			} else {
				left -= c.Other
			}
			return left < 0
		})
	}
	return choices
}

// Week sends each customer the channel chosen for them, if choices is not nil, and lets seven days pass.
func (m *Market) Week(choices []int) {
	for customer, channel := range choices {
		if channel != NoContact {
			m.record(customer, m.Channels[channel].Name, 0, events.NoAmount)
		}
	}
	for range 7 {
		m.passDay()
	}
}

func (m *Market) record(customer int, event string, after time.Duration, amount float64) {
	m.history = append(m.history, events.Event{User: m.people[customer].name, Time: m.Today().Add(after), Kind: event, Amount: amount})
	for i, t := range m.traces {
		if t.Event == event {
			m.levels[customer*len(m.traces)+i]++
		}
	}
}

func (m *Market) passDay() {
	random := rand.New(rand.NewPCG(m.Seed, uint64(m.Day)))
	calendar := math.Exp(m.Season * math.Sin(2*math.Pi*float64(m.Day)/365.25))
	if m.Weekdays != nil {
		calendar *= m.Weekdays[m.Day%7]
	}
	groups := max(1, m.Groups)
	pulls, bought, usual := slices.Repeat([]float64{1}, groups), make([]float64, groups), make([]float64, groups)
	for g, buzz := range m.buzz {
		pulls[g] = math.Pow(buzz, m.Pull) * math.Exp(m.Shock*(random.NormFloat64()-m.Shock/2))
	}
	for customer := range m.people {
		luck := [3]float64{random.Float64(), random.Float64(), random.NormFloat64()}
		if float64(m.Day) < m.people[customer].leaves {
			rate, purchases := m.act(customer, calendar, pulls[customer%groups], luck)
			usual[customer%groups], bought[customer%groups] = usual[customer%groups]+rate, bought[customer%groups]+purchases
		}
	}
	for g := range m.buzz {
		const newsShare = 0.3
		m.buzz[g] += newsShare * ((bought[g]+1)/(usual[g]+1) - m.buzz[g])
	}
	m.Day++
}

// act lets a customer live a day, with at most one response of each type. It returns their chance of
// a purchase without their group's pull, and their purchases.
func (m *Market) act(customer int, calendar, pull float64, luck [3]float64) (usual, purchases float64) {
	p, levels := &m.people[customer], m.levels[customer*len(m.traces):][:len(m.traces)]
	var lifts [2]float64
	for i, t := range m.traces {
		lifts[t.response] += t.Weight * levels[i] / (1 + levels[i])
		levels[i] *= t.kept
	}
	for response, factor := range [2]float64{pull, 1} {
		rate := p.rates[response] * calendar * vec.ExpOne(lifts[response])
		chance, amount := 1-vec.ExpOne(-rate*factor), events.NoAmount
		if response == 0 {
			usual, m.Purchases, m.Revenue = 1-vec.ExpOne(-rate), m.Purchases+chance, m.Revenue+chance*p.basket
		}
		if luck[response] >= chance {
			continue
		}
		if response == 0 {
			const spread = 0.4
			purchases, p.lastBought, amount = 1, m.Day, math.Round(100*p.basket*math.Exp(spread*(luck[2]-spread/2)))/100
		}
		m.record(customer, responseNames[response], time.Duration(1+86398*luck[response]/chance)*time.Second, amount)
	}
	return usual, purchases
}

// Effects returns the purchases that one contact today, and none later, truly adds for the mean
// customer over some weeks, for each channel.
func (m *Market) Effects(weeks int) []float64 {
	purchases := func(channel int) float64 {
		c := m.Clone()
		c.history = nil
		c.Week(slices.Repeat([]int{channel}, len(c.people)))
		for range weeks - 1 {
			c.Week(nil)
		}
		return c.Purchases / float64(len(c.people))
	}
	without, effects := purchases(NoContact), make([]float64, len(m.Channels))
	for channel := range effects {
		effects[channel] = purchases(channel) - without
	}
	return effects
}
