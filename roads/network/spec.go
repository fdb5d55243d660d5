package network

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The limits of a network.
const (
	MaxLinks = 200_000_000
	// MaxLength is in metres, and MaxSpeed in km/h.
	MaxLength = 5_000_000
	MaxSpeed  = 1000
	// MaxDegree bounds the links that leave one node, and MaxTurns the pairs of roads that meet.
	MaxDegree = 1000
	MaxTurns  = 1_000_000_000
)

// Spec describes a network in plain columns, which can be saved in any format. Only IDs and Lengths
// are required.
type Spec struct {
	// IDs name the links. They are distinct and not empty.
	IDs []string
	// Lengths are in metres.
	Lengths []float64
	// Speeds are in km/h, with 0 where unknown.
	Speeds []float32
	// Names are those of the links' streets, with "" where unknown.
	Names []string

	// Nodes is the number of nodes, and From and To are the ends of each link.
	Nodes    int
	From, To []Node
	// Bends[BendStarts[i]:BendStarts[i+1]] are the nodes that link i passes between its ends.
	BendStarts []int32
	Bends      []Node
	// Lon and Lat place each node, in degrees of WGS 84.
	Lon, Lat []float64
	// NodeIDs are the ids that the nodes have in their source.
	NodeIDs []int64

	// Banned lists the runs of two or more links that must not be driven in a row.
	Banned [][]Link
	// Seen lists the pairs of links that follow each other, for a network without nodes.
	Seen [][2]Link
}

// LinkError says what is wrong with one link.
type LinkError struct {
	Link Link
	ID   string
	// Column is the column of a link table that holds the value, and Problem says what that value is.
	Column        string
	Problem, Mend string
}

// Error names the link, the problem and the mend.
func (e *LinkError) Error() string {
	return fmt.Sprintf("link %q: the value of %q %s; %s", e.ID, e.Column, e.Problem, e.Mend)
}

func (s *Spec) bends(link Link) []Node {
	if len(s.BendStarts) == 0 {
		return nil
	}
	return s.Bends[s.BendStarts[link]:s.BendStarts[link+1]]
}

func (s *Spec) check() error {
	for _, check := range []func() error{s.checkSizes, s.checkLinks, s.checkNodes, s.checkTurns} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) checkSizes() error {
	links := len(s.IDs)
	noneOr := func(size, want int) bool { return size == 0 || size == want }
	switch {
	case links == 0:
		return errors.New("the network has no links")
	case links > MaxLinks:
		return fmt.Errorf("the network has %d links, and the limit is %d", links, MaxLinks)
	case len(s.Lengths) != links || !noneOr(len(s.Speeds), links) || !noneOr(len(s.Names), links) || !noneOr(len(s.From), links) ||
		len(s.To) != len(s.From) || !noneOr(len(s.BendStarts), len(s.From)+1):
		return errors.New("the network's columns differ in their number of links")
	case s.Nodes < 0 || s.Nodes > 2*len(s.From)+len(s.Bends) || len(s.From) == 0 && s.Nodes > 0:
		return fmt.Errorf("the network's links cannot have %d nodes", s.Nodes)
	case !noneOr(len(s.Lon), s.Nodes) || len(s.Lat) != len(s.Lon) || !noneOr(len(s.NodeIDs), s.Nodes):
		return errors.New("the network's columns differ in their number of nodes")
	}
	if starts := s.BendStarts; len(starts) > 0 &&
		(len(starts) != links+1 || starts[0] != 0 || int(starts[links]) != len(s.Bends) || !slices.IsSorted(starts)) {
		return errors.New("the network's bends are out of order")
	}
	return nil
}

func (s *Spec) checkLinks() error {
	for i, id := range s.IDs {
		switch length := s.Lengths[i]; {
		case id == "":
			return &LinkError{Link(i), id, "link", "is empty", "name the link"}
		case !(length >= 0 && length <= MaxLength):
			return &LinkError{Link(i), id, "length_m", fmt.Sprintf("is not from 0 to %d", MaxLength), "give it in metres"}
		case len(s.Speeds) > 0 && !(s.Speeds[i] >= 0 && s.Speeds[i] <= MaxSpeed):
			return &LinkError{Link(i), id, "speed_kmh", fmt.Sprintf("is not from 0 to %d", MaxSpeed), "give it in km/h, or leave it empty"}
		}
	}
	return nil
}

func (s *Spec) checkNodes() error {
	if !within(s.From, s.Nodes) || !within(s.To, s.Nodes) || !within(s.Bends, s.Nodes) {
		return errors.New("a link has a node that the network lacks")
	}
	degrees := make([]uint16, s.Nodes)
	for link, node := range s.From {
		if degrees[node]++; degrees[node] > MaxDegree {
			return &LinkError{Link(link), s.IDs[link], "from", fmt.Sprintf("is the start of more than %d links", MaxDegree), "give each junction its own id"}
		}
	}
	for node, lon := range s.Lon {
		if point := (Point{lon, s.Lat[node]}); !point.Valid() {
			return fmt.Errorf("a node lies at %v, which is not on the globe", point)
		}
	}
	return nil
}

func (s *Spec) checkTurns() error {
	for _, pair := range s.Seen {
		if len(s.From) > 0 || !within(pair[:], len(s.IDs)) {
			return errors.New("a turn seen in the trips does not fit the network")
		}
	}
	for _, run := range s.Banned {
		if len(run) < 2 || len(run) > math.MaxUint8 || !within(run, len(s.From)) {
			return errors.New("a turn restriction needs 2 to 255 of the network's links, and their nodes")
		}
		for i, link := range run[1:] {
			if s.To[run[i]] != s.From[link] {
				return fmt.Errorf("a turn restriction leads from link %q to link %q, which do not meet", s.IDs[run[i]], s.IDs[link])
			}
		}
	}
	return nil
}

func within[T ~int32](values []T, count int) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return value < 0 || int(value) >= count })
}
