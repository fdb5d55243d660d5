package match

// Reason says why fixes are part of no route.
type Reason int

// The reasons for leaving out a fix.
const (
	Unusable Reason = iota
	Swapped
	RepeatedTime
	Jump
	Parked
	OffMap
	Alone
	reasons
)

var reasonTexts = [reasons]struct{ name, meaning string }{
	Unusable:     {"unusable", "no time, or no position on the globe"},
	Swapped:      {"swapped", "longitude and latitude look swapped"},
	RepeatedTime: {"repeated_time", "another fix has the same time"},
	Jump:         {"jump", "far from the route of the fixes around them"},
	Parked:       {"parked", "parked"},
	OffMap:       {"off_map", "off the map"},
	Alone:        {"alone", "no other fix that a drive leads to or from"},
}

// String returns a short name, such as "off_map".
func (r Reason) String() string { return reasonTexts[r].name }

// Omission counts the fixes that were left out for one reason.
type Omission struct {
	Fixes int
	// First is the first of them, and Trace the id of its trace.
	First Fix
	Trace string
}

type tally [reasons]Omission

func (t *tally) add(reason Reason, fixes ...Fix) {
	if t[reason].Fixes == 0 && len(fixes) > 0 {
		t[reason].First = fixes[0]
	}
	t[reason].Fixes += len(fixes)
}

// mostUnrouted bounds the names of traces that a result lists.
const mostUnrouted = 10_000

// Totals count what became of some traces.
type Totals struct {
	// Traces and Fixes count the input, and Routed the traces that gave a route.
	Traces, Fixes, Routed int
	TripCount             int
	// Unrouted names the traces that gave none, up to 10,000 of them.
	Unrouted []string
	// Omitted is indexed by Reason.
	Omitted [reasons]Omission

	pieces, traversals int
	onMap              bool
}

func (o *outcome) totals() Totals {
	t := Totals{Traces: 1, Fixes: len(o.trace.Fixes), Routed: min(len(o.trips), 1), Omitted: o.tally, TripCount: len(o.trips), onMap: o.onMap}
	if t.pieces, t.traversals = size(o.trips); t.Routed == 0 {
		t.Unrouted = []string{o.trace.ID}
	}
	for reason := range t.Omitted {
		t.Omitted[reason].Trace = o.trace.ID
	}
	return t
}

func (t *Totals) add(more Totals) {
	t.Traces, t.Fixes, t.Routed, t.onMap = t.Traces+more.Traces, t.Fixes+more.Fixes, t.Routed+more.Routed, t.onMap || more.onMap
	t.TripCount, t.pieces, t.traversals = t.TripCount+more.TripCount, t.pieces+more.pieces, t.traversals+more.traversals
	t.Unrouted = append(t.Unrouted, more.Unrouted[:min(len(more.Unrouted), mostUnrouted-len(t.Unrouted))]...)
	for reason, omitted := range more.Omitted {
		total := &t.Omitted[reason]
		if total.Fixes == 0 && omitted.Fixes > 0 {
			total.First, total.Trace = omitted.First, omitted.Trace
		}
		total.Fixes += omitted.Fixes
	}
}
