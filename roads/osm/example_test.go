package osm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/roads/osm"
)

func ExampleReadFile() {
	extract, err := osm.ReadFile(context.Background(), "testdata/corner.osm")
	if err != nil {
		log.Fatal(err)
	}
	net := extract.Network
	for link := range network.Link(net.Links()) {
		fmt.Printf("%s: %.0f m at %.0f km/h\n", net.ID(link), net.Length(link), net.Speed(link))
	}
	// Output:
	// w10:n1:n2: 111 m at 48 km/h
	// w10:n2:n1: 111 m at 48 km/h
	// w11:n3:n2: 111 m at 30 km/h
}
