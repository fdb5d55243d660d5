package network_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

func read(text string) (*network.Network, error) {
	return network.ReadFile(context.Background(), "-", table.Options{Stdin: strings.NewReader(text)})
}

func TestLinksMeetAtEqualCoordinates(t *testing.T) {
	net, err := read("link,from_lon,from_lat,to_lon,to_lat,speed_kmh\n007,0,0,0,0.001,\n1e5,0,0.001,0,0.002,30\n")
	if err != nil {
		t.Fatal(err)
	}
	first, _ := net.Find("007")
	second, _ := net.Find("1e5")
	if _, found := net.Find("7"); found || net.Roads() != 1 || !slices.Equal(net.AppendNextLinks(nil, first), []network.Link{second}) {
		t.Errorf("the links are not one road under their own ids: %v", net.Spec())
	}
	if math.Abs(net.Length(first)-111.195) > 0.01 || net.Speed(first) != network.DefaultSpeed || net.Speed(second) != 30 {
		t.Errorf("wrong length or speeds: %v", net.Spec())
	}
}

func TestTableIsReadBack(t *testing.T) {
	net, err := read("link,from,to,from_lon,from_lat,to_lon,to_lat,length_m,speed_kmh\na,70,80,1,2,1.5,2,9.5,\nb,80,70,1.5,2,1,2,9.5,30\n")
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	if err := net.Table().Write(t.Context(), &text, table.CSV); err != nil {
		t.Fatal(err)
	}
	again, err := read(text.String())
	if err != nil || !reflect.DeepEqual(again.Spec(), net.Spec()) || again.NodeID(again.AppendNodes(nil, 0)[1]) != 80 {
		t.Errorf("got %s, %v", &text, err)
	}
}

func TestTripsJoinLinksWithoutNodes(t *testing.T) {
	bare, err := read("link,length_m\na,10\nb,20\nc,30\n")
	if err != nil {
		t.Fatal(err)
	}
	net, err := bare.WithTrips([][]network.Link{{0, 2, 2, 1}, {0, 1}, {0, 2}})
	if err != nil {
		t.Fatal(err)
	}
	if got := net.AppendNextLinks(nil, 0); !slices.Equal(got, []network.Link{1, 2}) || !net.Meet(2, 1) || net.Meet(2, 2) || bare.Meet(0, 1) {
		t.Errorf("wrong turns: %v", net.Spec().Seen)
	}
}

func TestBadTablesNameTheirPlace(t *testing.T) {
	const header = "link,from,to,from_lon,from_lat,to_lon,to_lat\n"
	hub := []byte("link,from,to,length_m\n")
	for link := range network.MaxDegree + 1 {
		hub = fmt.Appendf(hub, "%d,0,0,5\n", link)
	}
	for text, want := range map[string]string{
		string(hub):                                       "more than 1000 links",
		"link,length_m\na,1\na,2\n":                       `line 3, column "link": "a" is the id of an earlier link`,
		"link,length_m\na,-1\n":                           `line 2, column "length_m"`,
		"link,length_m\na,1\nb,\n":                        "line 3",
		"link,from,length_m\na,1,5\n":                     `"from" and "to"`,
		header + "a,1,2,37,-122,37.1,-122\n":              "swapped",
		header + "a,1,2,500000,4100000,500010,4100000\n":  "WGS 84",
		header + "a,1,2,1,1,1,1.001\nb,2,3,5,5,5,5.001\n": "one position",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
