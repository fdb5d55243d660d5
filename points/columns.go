package points

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Selection says which columns a fit uses. By default it uses all but those that are constant,
// mostly empty, or look like ids or labels.
type Selection struct {
	Use    []string // only these columns, even if they look like ids or labels
	Ignore []string // never these
}

// column is a column in use. Fits work on (value − Centre) / Scale.
type column struct {
	Name          string
	Centre, Scale float64
}

// constant is a column that was left out because it has one value.
type constant struct {
	Name  string
	Value float64
}

// farthest bounds scaled values, which keeps every sum of squares finite.
const farthest = 1e30

func (c column) scaled(value float64) float64 {
	return max(-farthest, min((value-c.Centre)/c.Scale, farthest))
}

func (c column) unscaled(value float64) float64 { return c.Centre + c.Scale*value }

func columnNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// layout is the outcome of choosing columns.
type layout struct {
	sources   []int // of the columns, in the data
	constants []constant
	notes     []string
}

// Reasons to leave a column out.
const (
	isConstant = "constant"
	isEmpty    = "mostly empty"
	isID       = "an id or label"
)

var (
	idName    = regexp.MustCompile(`^(?i:(.*[ _.-])?id|row|index|unnamed: 0)$|[a-z]I[Dd]$`)
	labelName = regexp.MustCompile(`^(?i:label|class|cluster)$`)
)

// choose picks the columns of a fit. The leading ones come first and are kept if they vary at all.
func (s Selection) choose(data Data, leading []int, dropLabels bool) (layout, error) {
	wanted, err := data.findAll(s.Use)
	if err != nil {
		return layout{}, err
	}
	ignored, err := data.findAll(s.Ignore)
	if err != nil {
		return layout{}, err
	}
	order := slices.Clone(leading)
	for index := range data.Names {
		if !slices.Contains(leading, index) && !slices.Contains(ignored, index) && (wanted == nil || slices.Contains(wanted, index)) {
			order = append(order, index)
		}
	}
	var chosen layout
	left := map[string][]string{}
	for place, index := range order {
		name, profile := data.Names[index], profileColumn(data, index)
		reason := profile.flaw(data.Rows())
		optional := wanted == nil && place >= len(leading) && len(order) > len(leading)+1
		if reason == "" && optional && profile.whole && (idName.MatchString(name) || dropLabels && labelName.MatchString(name) || profile.numbersRows(data, index)) {
			reason = isID
		}
		switch left[reason] = append(left[reason], name); reason {
		case "":
			chosen.sources = append(chosen.sources, index)
		case isConstant:
			chosen.constants = append(chosen.constants, constant{name, profile.low})
		}
	}
	for _, reason := range []string{isID, isConstant, isEmpty} {
		if names := left[reason]; names != nil {
			chosen.notes = append(chosen.notes, fmt.Sprintf("Ignored as %s: %s.", reason, someNames(names)))
		}
	}
	return chosen, nil
}

type profile struct {
	present   int
	low, high float64
	whole     bool
}

func profileColumn(data Data, index int) profile {
	p := profile{low: math.Inf(1), high: math.Inf(-1), whole: true}
	for at := index; at < len(data.Values); at += len(data.Names) {
		value := data.Values[at]
		if math.IsNaN(value) {
			continue
		}
		p.present++
		if value < p.low {
			p.low = value
		}
		if value > p.high {
			p.high = value
		}
		p.whole = p.whole && value == math.Trunc(value)
	}
	return p
}

func (p profile) flaw(rows int) string {
	switch {
	case 2*p.present < rows:
		return isEmpty
	case p.high-p.low <= 1e-14*math.Abs(p.high)+1e-305: // equal but for rounding
		return isConstant
	}
	return ""
}

// numbersRows reports whether a column of whole numbers gives each row its own, with few gaps.
func (p profile) numbersRows(data Data, index int) bool {
	const fewestRows = 10 // below this, consecutive values can be chance
	rows, span := data.Rows(), p.high-p.low+1
	if rows < fewestRows || p.present < rows || span > 1.25*float64(rows) {
		return false
	}
	seen := make([]bool, int(span))
	for row := range rows {
		place := int(data.Row(row)[index] - p.low)
		if seen[place] {
			return false
		}
		seen[place] = true
	}
	return true
}

// measureColumn returns the mean and standard deviation of sorted values, after pulling the outer
// hundredths in, so that a few wild values do not set the scale.
func measureColumn(name string, sorted []float64) column {
	last := len(sorted) - 1
	trim := (last + 80) / 100
	low, high := sorted[trim], sorted[last-trim]
	if low == high {
		low, high = sorted[0], sorted[last]
	}
	if low == high {
		return column{name, low, 1}
	}
	var sum, squares float64
	for _, value := range sorted {
		share := (max(low, min(value, high)) - low) / (high - low)
		sum, squares = sum+share, squares+share*share
	}
	mean := sum / float64(len(sorted))
	return column{name, low + mean*(high-low), (high - low) * math.Sqrt(squares/float64(len(sorted))-mean*mean)}
}

// tieChance returns the chance that two of the sorted values are equal.
func tieChance(sorted []float64) float64 {
	pairs, earlier := 0, 0
	for i := 1; i < len(sorted); i++ {
		if earlier++; sorted[i] != sorted[i-1] {
			earlier = 0
		}
		pairs += earlier
	}
	return 2 * float64(pairs) / float64(max(1, len(sorted)*(len(sorted)-1)))
}

func (l layout) nothingLeft() error {
	return errors.New(strings.TrimSpace("no column is left to model. " + strings.Join(l.notes, " ")))
}
