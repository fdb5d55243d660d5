package server

import (
	"encoding/json/jsontext"
	"errors"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// These types each take a second form of JSON. With errors.ErrUnsupported they leave the usual one to the decoder.

// cell is text that callers may also hold as a number: an id, an event, or a time since 1970.
type cell string

func (c *cell) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != jsontext.KindNumber {
		return errors.ErrUnsupported
	}
	digits, err := decoder.ReadValue()
	*c = cell(digits)
	return err
}

func texts(cells []cell) []string { return each(cells, func(c cell) string { return string(c) }) }

func (cell) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}}}
}

// goalList is a list of events, or just one.
type goalList []cell

func (g *goalList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind != jsontext.KindString && kind != jsontext.KindNumber {
		return errors.ErrUnsupported
	}
	event, err := decoder.ReadToken()
	*g = goalList{cell(event.String())}
	return err
}

func (goalList) Schema(schemas huma.Registry) *huma.Schema {
	one := cell("").Schema(schemas)
	return &huma.Schema{OneOf: []*huma.Schema{one, {Type: huma.TypeArray, Items: one}}}
}

// place is "LON,LAT" as on the command line, or [LON, LAT] as in GeoJSON.
type place string

func (p *place) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != jsontext.KindBeginArray {
		return errors.ErrUnsupported
	}
	list, err := decoder.ReadValue()
	*p = place(strings.Trim(string(list), "[]"))
	return err
}

func (place) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeNumber}}}}
}
