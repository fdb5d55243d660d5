package server

import (
	"encoding/json/jsontext"
	"errors"
	"math"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

// point is an object with a value for each column. A map would take far longer to fill than to score.
type point struct{ cells []pointCell }

type pointCell struct {
	name string
	// value is NaN for null.
	value float64
	// unusable is a fault only in a column that the model reads.
	unusable bool
}

func (p *point) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	const usualWidth = 8
	if start, err := decoder.ReadToken(); err != nil {
		return err
	} else if start.Kind() != jsontext.KindBeginObject {
		return errors.New("not an object")
	}
	p.cells = make([]pointCell, 0, usualWidth)
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() == jsontext.KindEndObject {
			return err
		}
		c := pointCell{name: name.String(), value: math.NaN()}
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if value.Kind() != jsontext.KindNull {
			c.value, err = strconv.ParseFloat(string(value), 64)
			c.unusable = err != nil
		}
		p.cells = append(p.cells, c)
	}
}

func (point) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}
