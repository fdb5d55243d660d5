package points

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/modelfile"
)

// The kinds of model file.
const (
	ClustersKind = "clusters"
	DensityKind  = "density"
)

// Version 2 added log scales.
const fileVersion = 2

var errInconsistent = fmt.Errorf("%w: its parts do not fit together", modelfile.ErrAltered)

// Save writes the model as a versioned, checksummed file.
func (m *Model) Save(w io.Writer) error {
	return modelfile.Write(w, ClustersKind, fileVersion, m.stored)
}

// Load reads what [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	var stored clusters
	if err := modelfile.Read(r, ClustersKind, fileVersion, &stored); err != nil {
		return nil, err
	}
	if !consistent(stored.Columns, stored.Components) {
		return nil, errInconsistent
	}
	return &Model{stored: stored}, nil
}

// Save writes the density as a versioned, checksummed file.
func (d *Density) Save(w io.Writer) error {
	return modelfile.Write(w, DensityKind, fileVersion, d.stored)
}

// LoadDensity reads what [Density.Save] wrote.
func LoadDensity(r io.Reader) (*Density, error) {
	var b blend
	if err := modelfile.Read(r, DensityKind, fileVersion, &b); err != nil {
		return nil, err
	}
	broken := func(p part) bool { return !(p.Weight > 0) || !consistent(b.Columns, p.Components) }
	if b.Given < 0 || b.Given >= len(b.Columns) || len(b.Parts) == 0 || slices.ContainsFunc(b.Parts, broken) {
		return nil, errInconsistent
	}
	return &Density{stored: b}, nil
}

func consistent(columns []column, components []component) bool {
	width := len(columns)
	broken := func(c component) bool {
		size := len(c.Spread.Values)
		return len(c.Mean) != width || c.Spread.Width != width || (size != width && size != width*width) || !(c.Dof > 0 && c.Weight > 0)
	}
	unscalable := func(c column) bool { return !(math.Abs(c.Centre)+c.Scale+c.Knee < math.Inf(1) && c.Scale > 0) }
	return width > 0 && len(components) > 0 && !slices.ContainsFunc(components, broken) && !slices.ContainsFunc(columns, unscalable)
}
