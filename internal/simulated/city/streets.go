// Package city simulates a street network, drives over any network, and the GPS fixes of those drives.
package city

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/habitcast/habitcast/roads/network"
)

const (
	blockMetres = 130
	// Every arterialEvery-th street is an arterial.
	arterialEvery = 5

	streetSpeed, arterialSpeed, expresswaySpeed = 30, 50, 80
)

// Centre is the middle of every simulated city. It lies in the open sea, where no real street is.
var Centre = network.Point{Lon: -30, Lat: 45}

// Streets returns a warped grid of so many blocks a side, with about 3 × blocks² links. Its border and
// every fifth street are arterials, half of the other streets are one-way, and an expressway runs
// from the south-west corner to the north-east one. Every link can be reached from every other.
func Streets(blocks int, seed uint64) (*network.Network, error) {
	g := grid{side: blocks + 1}
	g.placeNodes(rand.New(rand.NewPCG(seed, 0)))
	for line := range g.side {
		for step := range blocks {
			g.addStreet(line, g.node(step, line), g.node(step+1, line))
			g.addStreet(line, g.node(line, step), g.node(line, step+1))
		}
	}
	for step := range blocks {
		g.addLink(g.node(step, step), g.node(step+1, step+1), expresswaySpeed)
		g.addLink(g.node(step+1, step+1), g.node(step, step), expresswaySpeed)
	}
	return network.New(g.Spec)
}

type grid struct {
	network.Spec
	side int
}

func (g *grid) node(column, row int) network.Node { return network.Node(row*g.side + column) }

func (g *grid) placeNodes(random *rand.Rand) {
	g.Nodes = g.side * g.side
	middle := float64(g.side-1) / 2
	for node := range g.Nodes {
		x, y := float64(node%g.side)-middle, float64(node/g.side)-middle
		east := x + 0.6*math.Sin(y/4) + 0.2*(random.Float64()-0.5)
		north := y + 0.6*math.Sin(x/5) + 0.2*(random.Float64()-0.5)
		point := Centre.Moved(east*blockMetres, north*blockMetres)
		g.Lon, g.Lat = append(g.Lon, math.Round(point.Lon*1e7)/1e7), append(g.Lat, math.Round(point.Lat*1e7)/1e7)
		g.NodeIDs = append(g.NodeIDs, int64(node+1))
	}
}

func (g *grid) addStreet(line int, a, b network.Node) {
	position, speed := line%arterialEvery, float32(streetSpeed)
	if position == 0 || line == g.side-1 {
		position, speed = 0, arterialSpeed
	}
	if position != 2 {
		g.addLink(a, b, speed)
	}
	if position != 3 {
		g.addLink(b, a, speed)
	}
}

func (g *grid) addLink(from, to network.Node, speed float32) {
	length := network.Point{Lon: g.Lon[from], Lat: g.Lat[from]}.Distance(network.Point{Lon: g.Lon[to], Lat: g.Lat[to]})
	g.IDs = append(g.IDs, "L"+strconv.Itoa(len(g.IDs)+1))
	g.From, g.To = append(g.From, from), append(g.To, to)
	g.Lengths, g.Speeds = append(g.Lengths, math.Round(length*10)/10), append(g.Speeds, speed)
}
