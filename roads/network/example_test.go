package network_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

func ExampleNetwork_Snap() {
	links := strings.NewReader(`link,from,to,from_lon,from_lat,to_lon,to_lat,length_m
high-1,a,b,0,0,0.001,0,111
high-2,b,c,0.001,0,0.002,0,111
`)
	net, err := network.ReadFile(context.Background(), "-", table.Options{Stdin: links})
	if err != nil {
		log.Fatal(err)
	}
	if place, found := net.Snap(network.Point{Lon: 0.0012, Lat: 0.0001}, 50); found {
		link, metres := net.LinkAt(place)
		fmt.Printf("%.0f m along %s, %.0f m away\n", metres, net.ID(link), place.Distance)
	}
	// Output: 22 m along high-2, 11 m away
}
