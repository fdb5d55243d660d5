package sequences

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/sequences/internal/blend"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Model is a fitted model. It holds nothing about single users, never changes, and is safe for
// concurrent use.
type Model struct {
	about     about
	predictor *predictor
}

// about is what a model file holds beside the predictor.
type about struct {
	Symbols []string
	Seen    chains.Totals
	Gap     time.Duration
	Search  []Candidate
	Notes   []string
}

// predictor is a model over numbered symbols. The fields that are set depend on the kind.
type predictor struct {
	Kind   Kind
	Global *chains.Global `cbor:",omitempty"`
	Bases  *chains.Bases  `cbor:",omitempty"`
	// Smoothing is that of Individual.
	Smoothing float64      `cbor:",omitempty"`
	Blend     *blend.Model `cbor:",omitempty"`
}

func blended(model *blend.Model) *predictor {
	return &predictor{Kind: Blend, Global: model.Global, Bases: model.Simplicial, Blend: model}
}

// Symbols returns the kinds of event that the model knows, in the order of [State.Predict].
func (m *Model) Symbols() []string { return slices.Clone(m.about.Symbols) }

// FileKind is the kind of the files that [Model.Save] writes.
const FileKind = "sequences"

const fileVersion = 1

type payload struct {
	About     about
	Predictor predictor
}

// Save writes the model. The same data and options give the same bytes.
func (m *Model) Save(w io.Writer) error {
	file := payload{m.about, *m.predictor}
	if file.Predictor.Kind == Blend {
		file.Predictor.Global, file.Predictor.Bases = nil, nil // the blend has them
	}
	return modelfile.Write(w, FileKind, fileVersion, file)
}

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	var file payload
	if err := modelfile.Read(r, FileKind, fileVersion, &file); err != nil {
		return nil, err
	}
	p, symbols := &file.Predictor, file.About.Symbols
	if p.Kind == Blend && p.Blend != nil && p.Blend.Valid() {
		p = blended(p.Blend)
	}
	if !p.valid() || len(symbols) != p.Global.Size-1 || !slices.IsSorted(symbols) {
		return nil, fmt.Errorf("%w: its parts do not fit together; fit the model again", modelfile.ErrAltered)
	}
	return &Model{file.About, p}, nil
}

func (p *predictor) valid() bool {
	return p.Global != nil && p.Bases != nil && p.Global.Valid() && p.Bases.Valid(p.Global) &&
		(p.Kind != Individual || p.Smoothing > 0) && (p.Kind != Blend || p.Blend != nil && p.Blend.Global == p.Global)
}
