package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// ReadScenario reads YAML, or JSON. The name is for errors.
func ReadScenario(r io.Reader, name string) (*Scenario, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxScenarioBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > MaxScenarioBytes {
		return nil, fmt.Errorf("%s: a scenario may have up to %d MB", name, MaxScenarioBytes>>20)
	}
	s := &Scenario{Name: strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), source: name, lines: map[string]int{}}
	text = joinSurrogates(text)
	var document yaml.Node
	if err := yaml.Load(text, &document); err != nil {
		return nil, s.loadError(err)
	}
	if err := s.walk(document.Content[0], reflect.TypeFor[Scenario](), ""); err != nil {
		return nil, err
	}
	if err := yaml.Load(text, s, yaml.WithKnownFields()); err != nil {
		return nil, s.loadError(err)
	}
	return s, s.check()
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// joinSurrogates undoes the one escape of JSON that YAML lacks: the pair that stands for an emoji.
func joinSurrogates(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var letter string
		if len(escape) == 2 || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &letter) != nil {
			return escape
		}
		return []byte(letter)
	})
}

// ScenarioError is a fault in a scenario.
type ScenarioError struct {
	// File is empty, and Line 0, for a scenario that was not read from a file.
	File    string
	Line    int
	Problem string
}

func (e *ScenarioError) Error() string {
	switch {
	case e.File == "":
		return "the scenario: " + e.Problem
	case e.Line == 0:
		return e.File + ": " + e.Problem
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Problem)
}

// errorAt blames a place such as budgets/0/min, or the nearest above it that the file has.
func (s *Scenario) errorAt(place, format string, values ...any) error {
	for s.lines[place] == 0 && strings.Contains(place, "/") {
		place = path.Dir(place)
	}
	return &ScenarioError{s.source, s.lines[place], fmt.Sprintf(format, values...)}
}

func at(parts ...any) string {
	return strings.Trim(fmt.Sprintf(strings.Repeat("%v/", len(parts)), parts...), "/")
}

func (s *Scenario) loadError(err error) error {
	if problem, ok := errors.AsType[*yaml.LoadError](err); ok {
		if strings.Contains(problem.Message, "cannot start any token") {
			problem.Message += "; indent with spaces, not tabs, and put quotation marks around text that starts with @ or %"
		}
		return &ScenarioError{s.source, problem.Mark.Line, problem.Message}
	}
	if strings.Contains(err.Error(), "no documents") {
		return &ScenarioError{s.source, 0, "the scenario is empty; it needs at least periods and channels"}
	}
	return &ScenarioError{s.source, 0, err.Error()}
}

// walk records the line of every place, and refuses unknown keys with a list of the known ones.
func (s *Scenario) walk(node *yaml.Node, into reflect.Type, place string) error {
	s.lines[place] = node.Line
	isScalar := reflect.PointerTo(into).Implements(reflect.TypeFor[yaml.Unmarshaler]())
	switch kind := into.Kind(); {
	case isScalar || node.Kind == yaml.AliasNode || node.ShortTag() == "!!null":
	case kind == reflect.Pointer:
		return s.walk(node, into.Elem(), place)
	case kind == reflect.Slice && node.Kind != yaml.SequenceNode:
		return s.errorAt(place, "%s must be a list: write its items in [brackets], or each on a line after a dash", path.Base(place))
	case kind == reflect.Slice:
		for i, item := range node.Content {
			if err := s.walk(item, into.Elem(), at(place, i)); err != nil {
				return err
			}
		}
	case kind == reflect.Struct || kind == reflect.Map:
		return s.walkKeys(node, into, place)
	case kind == reflect.Int && node.ShortTag() != "!!int" && (node.ShortTag() != "!!float" || !strings.HasSuffix(node.Value, ".0")):
		return s.errorAt(place, "%s must be a whole number", path.Base(place))
	}
	return nil
}

func (s *Scenario) walkKeys(node *yaml.Node, into reflect.Type, place string) error {
	keys, types := keysOf(into)
	if node.Kind != yaml.MappingNode {
		return s.errorAt(place, "expected keys with values here, as in {%s: ...}", append(keys, "name")[0])
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, field := pair[0], slices.Index(keys, pair[0].Value)
		var err error
		switch {
		case key.ShortTag() == "!!merge":
		case into.Kind() == reflect.Map:
			err = s.walk(pair[1], into.Elem(), at(place, key.Value))
		case field < 0:
			err = &ScenarioError{s.source, key.Line, fmt.Sprintf("unknown key %q; the keys here are: %s", key.Value, strings.Join(keys, ", "))}
		default:
			err = s.walk(pair[1], types[field], at(place, key.Value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func keysOf(into reflect.Type) (keys []string, types []reflect.Type) {
	if into.Kind() != reflect.Struct {
		return nil, nil
	}
	for field := range into.Fields() {
		if field.IsExported() {
			keys, types = append(keys, field.Tag.Get("yaml")), append(types, field.Type)
		}
	}
	return keys, types
}

// Date is a day, written 2024-07-01.
type Date string

func dateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Time returns the start of the day, or the zero time if the text is no date.
func (d Date) Time(location *time.Location) time.Time {
	t, _ := time.ParseInLocation(time.DateOnly, string(d), location)
	return t
}

func (d Date) plus(days int) Date { return dateOf(d.Time(time.UTC).AddDate(0, 0, days)) }

func (d Date) since(earlier Date) int {
	return int((d.Time(time.UTC).Unix() - earlier.Time(time.UTC).Unix()) / (24 * 60 * 60))
}

// Days is a duration, written 14d or 2w.
type Days int

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Days) UnmarshalYAML(node *yaml.Node) error {
	for unit, days := range map[string]Days{"d": 1, "w": 7} {
		number, hasUnit := strings.CutSuffix(node.Value, unit)
		if count, err := strconv.ParseUint(number, 10, 16); hasUnit && err == nil && count > 0 {
			*d = Days(count) * days
			return nil
		}
	}
	return fmt.Errorf("%q is no duration: write whole days or weeks, such as 14d or 2w", node.Value)
}

// Amount is a number, written 5000, or a share of something, written 75%.
type Amount struct {
	// Value is 0.75 for 75%.
	Value    float64
	Relative bool
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (a *Amount) UnmarshalYAML(node *yaml.Node) error {
	number, relative := strings.CutSuffix(node.Value, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(value-value) {
		return fmt.Errorf("%q is no number: write it like 5000, 0.25 or 75%%", node.Value)
	}
	if *a = (Amount{value, relative}); relative {
		a.Value /= 100
	}
	return nil
}

// Share is a fraction, written 0.4 or 40%.
type Share float64

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Share) UnmarshalYAML(node *yaml.Node) error {
	var amount Amount
	err := amount.UnmarshalYAML(node)
	*s = Share(amount.Value)
	return err
}

// Threshold is an Amount that may also be written as a duration, which stands for its days.
type Threshold Amount

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Threshold) UnmarshalYAML(node *yaml.Node) error {
	if days := Days(0); days.UnmarshalYAML(node) == nil {
		*t = Threshold{Value: float64(days)}
		return nil
	}
	return (*Amount)(t).UnmarshalYAML(node)
}
