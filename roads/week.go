package roads

import (
	"fmt"
	"math"
	"time"
)

const (
	hoursPerDay, hoursPerWeek = 24, 7 * 24
	secondsPerHour            = 3600
	// A slot is an hour of a weekday, from 0 to 23, or of a weekend, from 24 to 47.
	slots = 2 * hoursPerDay
)

// weekTime is the seconds since a Monday's midnight on the local clock. It may run past Sunday.
type weekTime float64

func weekTimeOf(t time.Time) weekTime {
	const mondayToEpoch, week = 3 * hoursPerDay * secondsPerHour, hoursPerWeek * secondsPerHour
	_, offset := t.Zone()
	seconds := ((t.Unix()+int64(offset)+mondayToEpoch)%week + week) % week
	return weekTime(float64(seconds) + float64(t.Nanosecond())/1e9)
}

var slotOfHour = func() (table [hoursPerWeek]uint8) {
	for hour := range table {
		if table[hour] = uint8(hour % hoursPerDay); hour >= 5*hoursPerDay {
			table[hour] += hoursPerDay
		}
	}
	return table
}()

func (t weekTime) slot() int { return int(slotOfHour[int(t/secondsPerHour)%hoursPerWeek]) }

// hours returns the two hours of the week whose middles enclose the time, and the later one's share.
func (t weekTime) hours() (before, after int, share float64) {
	position := float64(t)*(1.0/secondsPerHour) + (hoursPerWeek - 0.5)
	whole := uint(position)
	return int(whole % hoursPerWeek), int((whole + 1) % hoursPerWeek), position - float64(whole)
}

// between is hours for slots.
func (t weekTime) between() (before, after int, share float64) {
	before, after, share = t.hours()
	return int(slotOfHour[before]), int(slotOfHour[after]), share
}

// middleOf returns the middle of a slot, on a Wednesday or a Saturday.
func middleOf(slot int) weekTime {
	day := 2 + 3*(slot/hoursPerDay)
	return (weekTime(day*hoursPerDay+slot%hoursPerDay) + 0.5) * secondsPerHour
}

// dayKernel says how alike two times are: the truncated von Mises kernel of equation 4.14, times a
// factor between weekdays and weekends.
type dayKernel struct {
	Concentration float64 // ξ
	OtherDays     float64
}

func (k dayKernel) weight(t weekTime, slot int) float64 {
	const threshold = 0.01 // ε
	angle := 2 * math.Pi * float64(t-middleOf(slot)) / (hoursPerDay * secondsPerHour)
	exponent := k.Concentration * (math.Cos(angle) - 1)
	if exponent < -5 { // Most slots are below the threshold.
		return 0
	}
	weight := max(math.Exp(exponent)-threshold, 0)
	if t.slot()/hoursPerDay != slot/hoursPerDay {
		weight *= k.OtherDays
	}
	return weight
}

func (k dayKernel) table() *[slots][slots]float64 {
	var weights [slots][slots]float64
	for slot := range slots {
		for other := range slots {
			weights[slot][other] = k.weight(middleOf(slot), other)
		}
	}
	return &weights
}

// zone is a location in the form in which it is saved.
type zone struct {
	Name   string
	Fixed  bool
	Offset int
}

func zoneOf(location *time.Location, at time.Time) zone {
	_, offset := at.In(location).Zone()
	_, err := time.LoadLocation(location.String())
	return zone{location.String(), err != nil || location.String() == "" || location == time.Local, offset}
}

func (z zone) location() (*time.Location, error) {
	if z.Fixed {
		return time.FixedZone(z.Name, z.Offset), nil
	}
	location, err := time.LoadLocation(z.Name)
	if err != nil {
		return nil, fmt.Errorf("the model's time zone %q is unknown here; install the time-zone database", z.Name)
	}
	return location, nil
}
