package server

import (
	"encoding/json"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// id is a name that callers may also hold as a number.
type id string

func (i *id) UnmarshalJSON(text []byte) error {
	if first := text[0]; first == '-' || first >= '0' && first <= '9' {
		*i = id(text)
		return nil
	}
	return json.Unmarshal(text, (*string)(i))
}

func (i id) String() string { return string(i) }

func (id) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeInteger}}}
}

// goalList is one event, or a list of them.
type goalList []string

func (g *goalList) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		*g = goalList{""}
		return json.Unmarshal(text, &(*g)[0])
	}
	return json.Unmarshal(text, (*[]string)(g))
}

func (goalList) Schema(huma.Registry) *huma.Schema { return textOrListOf(huma.TypeString) }

// place is "LON,LAT" as on the command line, or [LON, LAT] as in GeoJSON.
type place string

func (p *place) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		*p = place(strings.Trim(string(text), "[]"))
		return nil
	}
	return json.Unmarshal(text, (*string)(p))
}

func (place) Schema(huma.Registry) *huma.Schema { return textOrListOf(huma.TypeNumber) }

func textOrListOf(item string) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeArray, Items: &huma.Schema{Type: item}}}}
}
