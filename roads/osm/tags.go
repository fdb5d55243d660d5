package osm

import (
	"cmp"
	"slices"
	"strings"
)

type tag struct{ key, value string }

type tags []tag

// The directions of a way.
const forward, backward = 0, 1

var directionSuffixes = [2]string{":forward", ":backward"}

// carModes are the kinds of traffic that a car belongs to, from the narrowest.
var carModes = []string{"motorcar", "motor_vehicle", "vehicle"}

// classSpeeds lists the classes of road, each with the km/h that it has if no limit is tagged.
var classSpeeds = map[string]float64{
	"motorway": 110, "motorway_link": 60, "trunk": 90, "trunk_link": 50, "primary": 65, "primary_link": 45,
	"secondary": 55, "secondary_link": 40, "tertiary": 50, "tertiary_link": 35, "unclassified": 40, "road": 40,
	"residential": 30, "service": 20, "living_street": 10,
}

// exceptionSpeeds lists the ways that a car may use only where a tag for cars says so.
var exceptionSpeeds = map[string]float64{"track": 15, "pedestrian": 10, "busway": 30}

// closedValues are the values of an access tag that keep the public out.
var closedValues = []string{"no", "private", "permit", "agricultural", "forestry", "emergency", "military", "psv", "bus", "taxi"}

func (t tags) get(key string) string {
	for _, tag := range t {
		if tag.key == key {
			return strings.TrimSpace(tag.value)
		}
	}
	return ""
}

// forCars returns the value for the narrowest kind of traffic that a car belongs to, as in "oneway:motorcar".
func (t tags) forCars(key string) string {
	for _, mode := range carModes {
		if value := t.get(key + ":" + mode); value != "" {
			return value
		}
	}
	return t.get(key)
}

func hasValue(list string, test func(string) bool) bool {
	for value := range strings.SplitSeq(list, ";") {
		if test(strings.TrimSpace(value)) {
			return true
		}
	}
	return false
}

// speeds returns the km/h of a way in each direction, with 0 where a car may not go.
func (t tags) speeds() (speeds [2]float32) {
	class := t.get("highway")
	usual, isRoad := classSpeeds[class]
	usual = cmp.Or(usual, exceptionSpeeds[class])
	if usual == 0 || t.get("area") == "yes" || t.get("impassable") == "yes" {
		return speeds
	}
	byDefault := isRoad && t.get("service") != "emergency_access"
	for direction, open := range t.directions() {
		if suffix := directionSuffixes[direction]; open && t.admitsCars(suffix, byDefault) {
			speeds[direction] = float32(cmp.Or(t.limit(suffix), usual))
		}
	}
	return speeds
}

// admitsCars follows the narrowest access tag. The general one can close a way but not open it.
func (t tags) admitsCars(suffix string, byDefault bool) bool {
	open := func(value string) bool { return !slices.Contains(closedValues, value) }
	for _, mode := range carModes {
		if value := cmp.Or(t.get(mode+suffix), t.get(mode)); value != "" && value != "unknown" {
			return hasValue(value, open)
		}
	}
	return byDefault && hasValue(cmp.Or(t.get("access"+suffix), t.get("access")), open)
}

func (t tags) directions() [2]bool {
	switch t.forCars("oneway") {
	case "yes", "true", "1":
		return [2]bool{forward: true}
	case "-1", "reverse":
		return [2]bool{backward: true}
	case "no", "false", "0", "alternating":
		return [2]bool{true, true}
	case "reversible":
		// The direction changes with the hour, so neither can be relied on.
		return [2]bool{}
	}
	junction := t.get("junction")
	return [2]bool{true, junction != "roundabout" && junction != "circular" && t.get("highway") != "motorway"}
}

// limit returns the speed limit in one direction, or 0 if none is tagged.
func (t tags) limit(suffix string) float64 {
	for _, key := range []string{"maxspeed:motorcar", "maxspeed" + suffix, "maxspeed", "maxspeed:type", "zone:maxspeed", "source:maxspeed"} {
		if speed := parseMaxspeed(t.get(key)); speed > 0 {
			return speed
		}
	}
	return 0
}

// restriction returns the value, such as "no_left_turn", of a relation that binds cars at all times.
func (t tags) restriction() string {
	isCar := func(mode string) bool { return slices.Contains(carModes, mode) }
	kind, mode, narrowed := strings.Cut(t.get("type"), ":")
	value := t.forCars("restriction")
	switch {
	case kind != "restriction", narrowed && !isCar(mode), hasValue(t.get("except"), isCar):
	case t.get("hour_on") != "", t.get("day_on") != "", strings.HasSuffix(value, "_on_red"):
	case strings.HasPrefix(value, "no_"), strings.HasPrefix(value, "only_"):
		return value
	}
	return ""
}
