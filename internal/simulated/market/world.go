// Package market simulates a shop's customers with a known truth, for demos, tests and benchmarks.
//
// Its customers are outside the model family of package customers on purpose: their memories fade
// smoothly, and the firm contacts mostly those who have just bought.
package market

import "time"

// World describes a market.
type World struct {
	Seed      uint64
	Customers int
	// Purchase and Visit are the two responses. A world without visits leaves Visit zero.
	Purchase, Visit Response
	// Shape is that of the gamma distribution of own rates. Zero makes all customers alike.
	Shape float64
	// Basket is the median amount, and Lifetime the mean days until a customer leaves. Zero means never.
	Basket, Lifetime float64
	Channels         []Channel
	// Weekdays multiply all rates, from Monday on. Nil is flat.
	Weekdays []float64
	// Season is the amplitude of a yearly wave in the log rate.
	Season float64
	// Groups, if above zero, puts customer i in group i mod Groups. A group's purchase rate follows its
	// own last few days, by the power Pull, and meets daily shocks with the deviation Shock.
	Groups      int
	Pull, Shock float64
}

// Response is a mean daily rate, and the memories that move it.
type Response struct {
	Rate     float64
	Memories []Memory
}

// Memory adds Weight × m/(1+m) to a log rate, where m counts the events of a type, each fading over Days.
type Memory struct {
	Event        string
	Weight, Days float64
}

// Channel is a kind of contact, with its cost and the firm's habit: the weekly share of recent buyers
// and of the others who get one.
type Channel struct {
	Name          string
	Cost          float64
	Recent, Other float64
}

// Start is the first day of every market. It is a Monday.
var Start = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// Shop returns a world with visits and three channels. Emails work mostly through visits, catalogues
// work slowly and directly, and texts do nothing.
func Shop(seed uint64, customers int) World {
	return World{
		Seed: seed, Customers: customers, Shape: 1.3, Basket: 45, Lifetime: 1100,
		Purchase: Response{0.014, []Memory{
			{"purchase", -0.9, 4}, {"purchase", 0.4, 35}, {"visit", 1.2, 3}, {"email", 0.3, 3}, {"catalog", 0.8, 18},
		}},
		Visit:    Response{0.035, []Memory{{"visit", 0.6, 5}, {"email", 1.6, 2}}},
		Channels: []Channel{{"email", 0.04, 0.3, 0.16}, {"catalog", 0.9, 0.11, 0.04}, {"sms", 0.08, 0.08, 0.04}},
		Weekdays: []float64{0.95, 0.9, 0.9, 0.95, 1.05, 1.2, 1.05},
	}
}
