package match_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

func ExampleMatch() {
	ctx := context.Background()
	net, err := network.ReadFile(ctx, "-", table.Options{Stdin: strings.NewReader(`link,from,to,from_lon,from_lat,to_lon,to_lat,length_m
east,1,2,0,0,0.002,0,220
north,2,3,0.002,0,0.002,0.002,220
onward,2,4,0.002,0,0.004,0,220
`)})
	if err != nil {
		log.Fatal(err)
	}
	gps, err := match.ReadFiles(ctx, []string{"-"}, table.Options{Stdin: strings.NewReader(`trip,time,lon,lat
van,2024-06-03T08:00:00Z,0.0005,0.00003
van,2024-06-03T08:00:25Z,0.00204,0.001
`)})
	if err != nil {
		log.Fatal(err)
	}
	result, err := match.Match(ctx, net, gps, match.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := result.Table().Write(ctx, os.Stdout, table.CSV); err != nil {
		log.Fatal(err)
	}
	// Output:
	// trip,piece,link,time,seconds,length_m
	// van,1,east,2024-06-03T08:00:00Z,15,165
	// van,1,north,2024-06-03T08:00:15Z,10,110
}
