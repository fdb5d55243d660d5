package city

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
)

// Options describe a set of drives. Each zero field takes its default.
type Options struct {
	// Trips is the number of drives, by default 1,000.
	Trips int
	// Start is a midnight, by default that of Monday 3 June 2024 in UTC. Rush hours follow its clock.
	Start time.Time
	// Days is the length of the period, by default 14.
	Days int
	// Metres is the mean length of a drive, by default 3,000. A small network makes them shorter.
	Metres float64
	// Wander makes drivers turn at random. By default each takes the route that they think fastest.
	Wander bool
	Seed   uint64
}

// Drive is the truth about one trip, which drives whole links and obeys turn restrictions.
type Drive struct {
	ID         string
	Traversals []match.Traversal
	// waits gives the part of each traversal's seconds that was spent standing at its end.
	waits []float64
}

// Drives simulates trips over a network whose links are joined.
//
// The time on a link is its time at the speed limit, multiplied by a factor for the hour (see
// [Rush]), one that all of a trip's links share, and noise of its own. A fifth of junctions hold the
// vehicle for a while. Some trips find the roads that are [Unreliable] jammed.
func Drives(ctx context.Context, net *network.Network, options Options) ([]Drive, error) {
	options.Trips, options.Days, options.Metres = cmp.Or(options.Trips, 1000), cmp.Or(options.Days, 14), cmp.Or(options.Metres, 3000)
	if options.Start.IsZero() {
		options.Start = time.Date(2024, time.June, 3, 0, 0, 0, 0, time.UTC)
	}
	drives := make([]Drive, options.Trips)
	err := shard.Each(ctx, shard.Ranges(len(drives), 64), func(trips shard.Range) error {
		driver := driver{net: net, reached: map[network.State]network.State{}}
		for trip := trips.From; trip < trips.To; trip++ {
			driver.random = rand.New(rand.NewPCG(options.Seed, uint64(trip)))
			roads := driver.route(options.Metres*(0.3+1.4*driver.random.Float64()), options.Wander)
			if roads == nil {
				return errors.New("the network has no joined links to drive on")
			}
			drives[trip] = driver.drive(roads, driver.departure(options))
			drives[trip].ID = "T" + strconv.Itoa(trip+1)
		}
		return nil
	})
	return drives, err
}

// Rush returns how busy a time is, from 0 to about 1. Weekdays peak at 08:00 and 17:30, and weekends
// have a low peak at 13:00.
func Rush(when time.Time) float64 {
	hour := float64(when.Hour()) + float64(when.Minute())/60
	peak := func(at, width float64) float64 { return math.Exp(-(hour - at) * (hour - at) / (2 * width * width)) }
	if day := when.Weekday(); day == time.Saturday || day == time.Sunday {
		return 0.3 * peak(13, 2.5)
	}
	return peak(8, 1) + peak(17.5, 1.3)
}

// Unreliable reports whether a link is one that jams: those with a limit of 70 km/h or more.
func Unreliable(net *network.Network, link network.Link) bool { return net.Speed(link) >= 70 }

// departure draws a time, with more trips in busy hours and few at night.
func (d *driver) departure(options Options) time.Time {
	for {
		when := options.Start.Add(time.Duration(d.random.IntN(options.Days*24*3600)) * time.Second)
		demand := 0.08 + 0.6*Rush(when)
		if when.Hour() >= 6 && when.Hour() < 22 {
			demand += 0.3
		}
		if d.random.Float64() < demand {
			return when
		}
	}
}

func (d *driver) drive(roads []network.Road, when time.Time) (drive Drive) {
	shared, jam := math.Exp(0.15*d.random.NormFloat64()), 1.0
	if d.random.Float64() < 0.05+0.15*Rush(when) {
		jam = 3 + 4*d.random.Float64()
	}
	for r, road := range roads {
		links, rush := d.net.RoadLinks(road), Rush(when)
		// Faster roads carry more of the rush.
		factor := 1.1 * shared * math.Exp(0.15*d.random.NormFloat64()) * (1 + rush*min(d.net.Speed(links[0]), 60)/80)
		for i, link := range links {
			seconds, wait := d.net.FreeFlowSeconds(link)*factor, 0.0
			if Unreliable(d.net, link) {
				seconds *= jam
			} else if i == len(links)-1 && r < len(roads)-1 && d.random.Float64() < 0.2 {
				wait = min(60, 8*(1+rush)*d.random.ExpFloat64())
			}
			took := max((time.Duration((seconds + wait) * 1e9)).Round(time.Millisecond), time.Millisecond)
			drive.Traversals = append(drive.Traversals, match.Traversal{Link: link, Time: when.UnixMicro(), Seconds: float64(took.Milliseconds()) / 1e3, Length: d.net.Length(link)})
			drive.waits = append(drive.waits, wait)
			when = when.Add(took)
		}
	}
	return drive
}
