package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
)

func roadsSimulateCommand() *cobra.Command {
	const mostTrips = 100_000
	var trips int
	command := newCommand(&cobra.Command{
		Use:   "simulate NETWORK",
		Short: "Make up GPS traces on a map, to try the other commands without data",
		Long: `Make up GPS traces on a map, as trip,time,lon,lat, to try the other commands without data.

The trips fill two weeks, with rush hours, red lights and jams. They say nothing of the real traffic.`,
		Example: "  habitcast roads simulate city.osm.pbf -o gps.csv",
	}, readsTables|writesTable|usesSeed|usesThreads, func(j *job) error {
		if trips < 1 || trips > mostTrips {
			return usagef("--trips is %d; give from 1 to %d", trips, mostTrips)
		}
		net, err := j.readNetwork()
		if err != nil {
			return err
		}
		gps, err := j.simulateGPS(net, trips)
		if err != nil {
			return err
		}
		return j.emit(result{table: gps.Table()})
	})
	command.Flags().IntVar(&trips, "trips", 2000, "make `N` trips")
	return command
}

func (j *job) simulateGPS(net *network.Network, trips int) (*match.GPS, error) {
	if !net.HasCoordinates() {
		return nil, errors.New("the network has no coordinates; give OpenStreetMap, or the columns from_lon, from_lat, to_lon and to_lat")
	}
	options := city.Options{Trips: trips, Seed: j.seed}
	if zone := j.reading.Location; zone != nil {
		options.Start = time.Date(2024, time.June, 3, 0, 0, 0, 0, zone)
	}
	progress.Start(j.ctx, "simulating trips", 0)
	drives, err := city.Drives(j.ctx, net, options)
	if err != nil {
		return nil, err
	}
	gps := city.Receiver{Every: 5 * time.Second, Noise: 5, Seed: j.seed}.Record(net, drives)
	gps.Location = j.reading.Location
	return gps, nil
}
