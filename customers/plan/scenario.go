package plan

// Scenario is what a marketer asks for: the time, the costs and the budgets. It is usually read from
// a file by ReadScenario. Only Periods and Channels are required.
type Scenario struct {
	// Name labels the scenario in comparisons. ReadScenario makes it from the file's name.
	Name string `yaml:"name"`
	// Start is the first day. The default is the log's end; see [customers.Model.Today].
	Start   Date `yaml:"start"`
	Periods int  `yaml:"periods"`
	// Period is the time between decisions. The default is a week.
	Period Days `yaml:"period"`
	// Margin is the share of revenue that is profit before the cost of contacts. The default is all of it.
	Margin *Share `yaml:"margin"`
	// Discount is the yearly interest rate on profit.
	Discount Share `yaml:"discount"`
	// Values gives responses a fixed revenue for each event, in place of their amounts.
	Values map[string]float64 `yaml:"values"`
	// Channels are stimuli of the model. Stimuli that are left out are not sent.
	Channels map[string]Channel `yaml:"channels"`

	// Segments divide the customers anew in each period; the first that fits a customer counts.
	// Those whom none fits are in the segment "other".
	Segments []Segment `yaml:"segments"`
	// SegmentWindow is the time over which frequency and spend are summed. The default is 16 weeks.
	SegmentWindow Days `yaml:"segment_window"`

	Budgets []Budget `yaml:"budgets"`
	Changes []Change `yaml:"changes"`
	Caps    []Cap    `yaml:"caps"`
	// DoNotContact lists customers.
	DoNotContact []string `yaml:"do_not_contact"`
	// Control is the share of customers who are drawn at random and never contacted.
	Control Share `yaml:"control"`

	// Planner is the planner to use. The default is Best.
	Planner       Planner       `yaml:"planner"`
	MicroSegments MicroSegments `yaml:"micro_segments"`

	source string         // the file, for errors
	lines  map[string]int // of each place in it, such as budgets/0/min
}

// Planner is a way to choose contacts.
type Planner string

// The planners.
const (
	// Best is whichever of the other two simulates better.
	Best Planner = "best"
	// ByCustomer prices each customer's next contact.
	ByCustomer Planner = "customer"
	// BySegment is the linear program over micro-segments of Takahashi (2014), chapter 6.
	BySegment Planner = "segment"
)

// Channel is what contacts cost.
type Channel struct {
	// Cost is that of one contact, and Tiers raise it for the later contacts of a period.
	Cost  *float64 `yaml:"cost"`
	Tiers []Tier   `yaml:"tiers"`
	// Seasons replace both in some periods. Where they overlap, the last counts.
	Seasons []Season `yaml:"seasons"`
}

// Tier is the cost of each of a period's contacts beyond the first Above.
type Tier struct {
	Above int     `yaml:"above"`
	Cost  float64 `yaml:"cost"`
}

// Season is a channel's cost in the periods that start from one day to another, both included.
type Season struct {
	From  Date     `yaml:"from"`
	To    Date     `yaml:"to"`
	Cost  *float64 `yaml:"cost"`
	Tiers []Tier   `yaml:"tiers"`
}

// Segment is a strategic segment: the customers within all of its ranges.
type Segment struct {
	Name string `yaml:"name"`
	// Recency is the days since the last sale, Frequency the number of sales, and Spend their revenue.
	Recency   Range `yaml:"recency"`
	Frequency Range `yaml:"frequency"`
	Spend     Range `yaml:"spend"`
}

// Range includes both ends. A relative end is a percentile among the customers at the start: a Min
// of 95% takes those above the 95th percentile.
type Range struct {
	Min *Threshold `yaml:"min"`
	Max *Threshold `yaml:"max"`
}

// Budget bounds what is spent. Empty lists and dates mean all.
type Budget struct {
	Name string `yaml:"name"`
	// A relative Min or Max is a share of what the same segments and channels cost in as many periods
	// before the start.
	Min      *Amount  `yaml:"min"`
	Max      *Amount  `yaml:"max"`
	Channels []string `yaml:"channels"`
	Segments []string `yaml:"segments"`
	// From and To select the periods that start from one day to the other, both included.
	From Date `yaml:"from"`
	To   Date `yaml:"to"`
	// Per makes it a budget for each stretch of that length.
	Per Days `yaml:"per"`
}

// Change bounds how much spend may rise or fall from one period to the next.
type Change struct {
	Name string `yaml:"name"`
	// A relative Max is a share of the earlier period's spend.
	Max      *Amount  `yaml:"max"`
	Channels []string `yaml:"channels"`
	Segments []string `yaml:"segments"`
}

// Cap bounds each customer's contacts.
type Cap struct {
	Max      *int     `yaml:"max"`
	Channels []string `yaml:"channels"`
	// Per makes the cap hold in any stretch of that length, counting contacts before the start too.
	// By default it holds for the plan as a whole.
	Per Days `yaml:"per"`
}

// MicroSegments are the settings of the segment planner.
type MicroSegments struct {
	// Depth is that of the tree under each strategic segment. The default is 4.
	Depth *int `yaml:"depth"`
	// Switching is "fast", the default, for trees that predict the next period's revenue, or "slow"
	// for trees that predict all later revenue.
	Switching string `yaml:"switching"`
	// PastContacts lets trees branch on contacts. The default is true.
	PastContacts *bool `yaml:"past_contacts"`
	// Discount (γ) is the yearly rate within the program. The default is the scenario's.
	Discount *Share `yaml:"discount"`
	// Relaxation (ρ) prices departures from the expected flow of customers. The default is 1000.
	Relaxation *float64 `yaml:"relaxation"`
}

// Limits on a scenario. They are far above what a marketing plan needs.
const (
	MaxPeriods  = 520
	MaxSegments = 60
	// MaxLongBudgets bounds the minimums and maximums that span more than two periods.
	MaxLongBudgets = 1000
	MaxDepth       = 12
	// MaxMicroSegments bounds the leaves of all trees together.
	MaxMicroSegments = 1024
	// MaxAmount bounds every cost, value and budget.
	MaxAmount = 1e15
	// MaxScenarioBytes bounds a scenario file.
	MaxScenarioBytes = 32 << 20
)

func valueOr[T any](pointer *T, fallback T) T {
	if pointer == nil {
		return fallback
	}
	return *pointer
}
