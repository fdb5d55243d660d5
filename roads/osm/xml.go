package osm

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/habitcast/habitcast/roads/network"
)

// xmlElement is a node, a way or a relation.
type xmlElement struct {
	ID  int64   `xml:"id,attr"`
	Lon float64 `xml:"lon,attr"`
	Lat float64 `xml:"lat,attr"`
	// Editors keep deleted elements in the file, and mark them with one of these.
	Action  string `xml:"action,attr"`
	Visible string `xml:"visible,attr"`
	Nodes   []struct {
		ID int64 `xml:"ref,attr"`
	} `xml:"nd"`
	Members []struct {
		Kind string `xml:"type,attr"`
		Role string `xml:"role,attr"`
		ID   int64  `xml:"ref,attr"`
	} `xml:"member"`
	Tags []struct {
		Key   string `xml:"k,attr"`
		Value string `xml:"v,attr"`
	} `xml:"tag"`
}

func scanXML(_ context.Context, r io.Reader, want wanted, add func(*elements)) error {
	decoder := xml.NewDecoder(r)
	for inside := false; ; {
		token, err := decoder.Token()
		if inside && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start, ok := token.(xml.StartElement)
		switch kind := start.Name.Local; {
		case !ok:
		case !inside && kind != "osm":
			return fmt.Errorf("it starts with <%s> and not <osm>", kind)
		case !inside:
			inside = true
		case want == nodesOnly && kind == "node", want == waysAndRelations && (kind == "way" || kind == "relation"):
			element := xmlElement{Lon: math.NaN(), Lat: math.NaN()}
			if err := decoder.DecodeElement(&element, &start); err != nil {
				line, _ := decoder.InputPos()
				return fmt.Errorf("line %d: %w", line, err)
			}
			add(element.convert(kind))
		}
	}
}

func (x *xmlElement) convert(kind string) *elements {
	part := &elements{}
	if x.Action == "delete" || x.Visible == "false" {
		return part
	}
	var all tags
	for _, t := range x.Tags {
		all = append(all, tag{t.Key, t.Value})
	}
	switch kind {
	case "node":
		part.nodes = []node{{x.ID, network.Point{Lon: x.Lon, Lat: x.Lat}}}
	case "way":
		var nodes []int64
		for _, n := range x.Nodes {
			nodes = append(nodes, n.ID)
		}
		part.addWay(x.ID, nodes, all)
	default:
		var members []member
		for _, m := range x.Members {
			members = append(members, member{m.Kind, m.Role, m.ID})
		}
		part.addRelation(x.ID, members, all)
	}
	return part
}
