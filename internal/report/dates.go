package report

import "time"

// Lengths of time on an axis of dates, in seconds.
const (
	hour         = 3600.0
	day          = 24 * hour
	month        = 30.44 * day
	farthestDate = 8000 * 12 * month // from 1970
)

// dateTicks puts ticks on round hours, days, Mondays, months or years.
func dateTicks(low, high float64) []Tick {
	least := (high - low) / mostIntervals
	for _, step := range []float64{hour / 4, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day} {
		if step >= least {
			return evenDateTicks(low, step)
		}
	}
	for _, months := range []int{1, 2, 3, 6} {
		if float64(months)*month >= least {
			return monthTicks(low, months, "Jan 2006")
		}
	}
	return monthTicks(low, 12*int(max(1, roundUp(least/(12*month)))), "2006")
}

func evenDateTicks(low, step float64) []Tick {
	// Truncate counts from 1 January of the year 1, which was a Monday.
	length := time.Duration(step) * time.Second
	first := time.Unix(int64(low), 0).UTC().Truncate(length)
	ticks := make([]Tick, mostIntervals+2)
	for i := range ticks {
		at, layout := first.Add(time.Duration(i)*length), "2 Jan"
		if at.Hour() != 0 || at.Minute() != 0 {
			layout = "15:04"
		}
		ticks[i] = Tick{Date(at), at.Format(layout)}
	}
	return ticks
}

func monthTicks(low float64, months int, layout string) []Tick {
	start := time.Unix(int64(low), 0).UTC()
	first := (12*start.Year() + int(start.Month()) - 1) / months * months
	ticks := make([]Tick, mostIntervals+2)
	for i := range ticks {
		at := time.Date(0, time.Month(first+i*months+1), 1, 0, 0, 0, 0, time.UTC)
		ticks[i] = Tick{Date(at), at.Format(layout)}
	}
	return ticks
}
