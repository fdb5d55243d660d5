package osm

import (
	"strconv"
	"strings"
)

// Speeds are in km/h.
const (
	mph, knot = 1.609344, 1.852
	// unlimitedSpeed stands for maxspeed=none. It is the advisory speed of German motorways.
	unlimitedSpeed = 130
	walkingSpeed   = 7
	// Tagged speeds outside these bounds are mistakes.
	lowestSpeed, highestSpeed = 1, 300
)

var units = map[string]float64{"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": mph, "knots": knot}

// zoneSpeeds gives the limits that are implied by a kind of road, as in "DE:urban". A key with a
// country is an exception to the key without.
var zoneSpeeds = map[string]float64{
	"urban": 50, "rural": 90, "trunk": 110, "expressway": 110, "motorroad": 100, "motorway": 130,
	"living_street": walkingSpeed, "walk": walkingSpeed, "bicycle_road": 30, "cyclestreet": 30,
	"nsl_restricted": 30 * mph, "nsl_single": 60 * mph, "nsl_dual": 70 * mph,

	"ru:urban": 60, "by:urban": 60, "za:urban": 60, "be-bru:urban": 30, "gb:urban": 30 * mph, "uk:urban": 30 * mph,

	"at:rural": 100, "de:rural": 100, "za:rural": 100, "ch:rural": 80, "dk:rural": 80, "fi:rural": 80, "fr:rural": 80,
	"nl:rural": 80, "no:rural": 80, "se:rural": 70, "be-vlg:rural": 70, "be-bru:rural": 70, "gb:rural": 60 * mph,

	"at:trunk": 100, "ch:trunk": 100, "nl:trunk": 100, "ro:trunk": 100, "pl:expressway": 120,

	"be:motorway": 120, "ch:motorway": 120, "es:motorway": 120, "fi:motorway": 120, "pt:motorway": 120, "za:motorway": 120,
	"by:motorway": 110, "no:motorway": 110, "ru:motorway": 110, "se:motorway": 110, "bg:motorway": 140, "pl:motorway": 140,
	"gb:motorway": 70 * mph, "uk:motorway": 70 * mph,

	"be:living_street": 20, "by:living_street": 20, "cz:living_street": 20, "es:living_street": 20, "fr:living_street": 20,
	"pl:living_street": 20, "ru:living_street": 20, "ua:living_street": 20, "nl:living_street": 15,
}

// parseMaxspeed returns the km/h of a maxspeed value, or 0 if it gives none, as "signals" does. Of
// several values, it returns the lowest.
func parseMaxspeed(text string) (lowest float64) {
	for value := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ';' || r == '|' }) {
		if speed := parseSpeed(strings.TrimSpace(value)); speed >= lowestSpeed && speed <= highestSpeed && (lowest == 0 || speed < lowest) {
			lowest = speed
		}
	}
	return lowest
}

func parseSpeed(value string) float64 {
	country, zone, implied := strings.Cut(value, ":")
	switch {
	case value == "none":
		return unlimitedSpeed
	case value == "walk":
		return walkingSpeed
	case !implied:
		return parseNumber(value)
	}
	nation, _, _ := strings.Cut(country, "-")
	for _, key := range []string{value, nation + ":" + zone, zone} {
		if speed, ok := zoneSpeeds[key]; ok {
			return speed
		}
	}
	// Zones are written as DE:zone30, DE:zone:30 or DE:30.
	number := strings.TrimPrefix(strings.TrimPrefix(zone, "zone"), ":")
	if nation == "gb" || nation == "uk" {
		number = strings.TrimSuffix(number, "mph") + "mph"
	}
	return parseNumber(number)
}

func parseNumber(value string) float64 {
	unit := strings.TrimLeft(value, "0123456789.")
	number, err := strconv.ParseFloat(value[:len(value)-len(unit)], 64)
	if err != nil {
		return 0
	}
	return number * units[strings.TrimSpace(unit)]
}
