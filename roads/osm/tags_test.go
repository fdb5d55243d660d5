package osm

import (
	"math"
	"strings"
	"testing"
)

// parseTags reads "key=value,key=value".
func parseTags(text string) (all tags) {
	for pair := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(pair, "=")
		all = append(all, tag{key, value})
	}
	return all
}

func TestMaxspeed(t *testing.T) {
	for text, want := range map[string]float64{
		"50": 50, " 7.5 ": 7.5, "60 km/h": 60, "30 mph": 48.28, "30mph": 48.28, "10 knots": 18.52, "none": 130, "walk": 7,
		"DE:urban": 50, "RU:urban": 60, "DE:rural": 100, "XX:rural": 90, "BE-VLG:rural": 70, "BE-VLG:motorway": 120,
		"GB:nsl_single": 96.56, "DE:zone30": 30, "DE:zone:20": 20, "DE:30": 30, "GB:zone20": 32.19, "DE:living_street": 7,
		"50;80": 50, "80; 30 mph": 48.28, "signals;60": 60, "100|80": 80,
		"": 0, "signals": 0, "variable": 0, "0": 0, "-30": 0, "9999": 0, "NaN": 0, "50 furlongs": 0, "DE:": 0,
	} {
		if got := parseMaxspeed(text); math.Abs(got-want) > 0.01 {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestWaySpeeds(t *testing.T) {
	const street = "highway=residential,"
	for text, want := range map[string][2]float32{
		street:                                     {30, 30},
		street + "oneway=yes":                      {30, 0},
		street + "oneway=-1":                       {0, 30},
		street + "oneway=reversible":               {0, 0},
		street + "oneway=alternating":              {30, 30},
		street + "oneway=yes,oneway:bicycle=no":    {30, 0},
		street + "oneway:motor_vehicle=yes":        {30, 0},
		street + "junction=roundabout":             {30, 0},
		street + "access=private":                  {0, 0},
		street + "access=destination":              {30, 30},
		street + "access=no,motorcar=yes":          {30, 30},
		street + "access=yes,motor_vehicle=no":     {0, 0},
		street + "vehicle=agricultural;forestry":   {0, 0},
		street + "vehicle=agricultural;delivery":   {30, 30},
		street + "motor_vehicle:backward=no":       {30, 0},
		street + "area=yes":                        {0, 0},
		street + "maxspeed=signals":                {30, 30},
		street + "maxspeed=50,maxspeed:forward=70": {70, 50},
		street + "maxspeed:type=DE:rural":          {100, 100},
		"highway=motorway":                         {110, 0},
		"highway=motorway,oneway=no":               {110, 110},
		"highway=service,service=emergency_access": {0, 0},
		"highway=track,access=yes":                 {0, 0},
		"highway=track,motor_vehicle=yes":          {15, 15},
		"highway=footway":                          {0, 0},
		"highway=construction":                     {0, 0},
		"building=yes":                             {0, 0},
	} {
		if got := parseTags(text).speeds(); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestRestrictionsThatBindCars(t *testing.T) {
	const left = "type=restriction,restriction=no_left_turn,"
	for text, binds := range map[string]bool{
		left:                              true,
		left + "except=psv;bicycle":       true,
		left + "except=bicycle; motorcar": false,
		left + "hour_on=07:00":            false,
		"type=restriction,restriction:motorcar=only_right_turn":                 true,
		"type=restriction,restriction:hgv=no_left_turn":                         false,
		"type=restriction:hgv,restriction=no_left_turn":                         false,
		"type=restriction,restriction=no_right_turn_on_red":                     false,
		"type=restriction,restriction:conditional=no_left_turn @ (07:00-09:00)": false,
		"type=route": false,
	} {
		if got := parseTags(text).restriction(); (got != "") != binds {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func FuzzTags(f *testing.F) {
	for _, seed := range []string{"maxspeed=30 mph;DE:zone:30", "oneway=-1,maxspeed:backward=none", "access=no;,maxspeed=1e9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, speed := range parseTags(text + ",highway=primary").speeds() {
			if speed != 0 && !(speed >= lowestSpeed && speed <= highestSpeed) {
				t.Errorf("%q gives %v km/h", text, speed)
			}
		}
	})
}
