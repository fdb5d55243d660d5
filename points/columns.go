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

// constant is a column that was left out because it has one value.
type constant struct {
	Name  string
	Value float64
}

// layout is the outcome of choosing columns.
type layout struct {
	sources   []int     // of the columns, in the data
	profiles  []profile // of all the data's columns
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
	keyName   = regexp.MustCompile(`^(?i:user|customer|client|account|household|member|visitor|trip|vehicle|link|key)$`)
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
	chosen := layout{profiles: profileColumns(data)}
	left := map[string][]string{}
	for place, index := range order {
		name, profile := data.Names[index], chosen.profiles[index]
		reason := profile.flaw(data.Rows())
		optional := wanted == nil && place >= len(leading) && len(order) > len(leading)+1
		if reason == "" && optional && !profile.fractional && (idName.MatchString(name) || dropLabels && labelName.MatchString(name) || profile.isKey(data, index)) {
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
			chosen.notes = append(chosen.notes, fmt.Sprintf("ignored as %s: %s", reason, someNames(names)))
		}
	}
	return chosen, nil
}

type profile struct {
	present   int
	low, high float64
	// fractional says that some value is not a whole number.
	fractional bool
}

// profileColumns reads the table once, along its rows.
func profileColumns(data Data) []profile {
	profiles := slices.Repeat([]profile{{low: math.Inf(1), high: math.Inf(-1)}}, len(data.Names))
	for row := range slices.Chunk(data.Values, len(profiles)) {
		for j, value := range row {
			if math.IsNaN(value) {
				continue
			}
			p := &profiles[j]
			if p.present++; value < p.low {
				p.low = value
			}
			if value > p.high {
				p.high = value
			}
			p.fractional = p.fractional || value != math.Trunc(value)
		}
	}
	return profiles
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

// isKey reports whether a column of whole numbers gives each row its own, and either has a name that
// says so or is too crowded for that to be chance.
func (p profile) isKey(data Data, index int) bool {
	const fewestRows, leastTies = 10, 15
	rows, span := float64(data.Rows()), p.high-p.low+1
	crowded := rows >= fewestRows && span <= 1.25*rows || rows*rows/(2*span) >= leastTies // the ties that chance would make
	if p.present < data.Rows() || span < rows || !crowded && !keyName.MatchString(data.Names[index]) {
		return false
	}
	seen := map[float64]struct{}{}
	for row := range data.Rows() {
		if seen[data.Row(row)[index]] = struct{}{}; len(seen) <= row {
			return false
		}
	}
	return true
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
	return errors.New(strings.Join(append([]string{"no column is left to model"}, l.notes...), "; "))
}
