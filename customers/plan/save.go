package plan

import (
	"bytes"
	"fmt"
	"io"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/modelfile"
)

// FileKind names the kind of model in a saved plan.
const FileKind = "plan"

const fileVersion = 1

// stored is a plan but for its model. One of Pricing and Targeting is set.
type stored struct {
	Rules     rules
	Contacts  budget.Grid
	Pricing   *pricing
	Targeting *targeting
	Summary   Summary
}

type file struct {
	Plan  stored
	Model []byte // a model file of its own
}

func (p *stored) policy() policy {
	if p.Pricing != nil {
		return p.Pricing
	}
	return p.Targeting
}

// Save writes the plan with its model, which is all that Assign and Lift need. Equal plans give equal bytes.
func (p *Plan) Save(w io.Writer) error {
	var model bytes.Buffer
	if err := p.model.Save(&model); err != nil {
		return err
	}
	return modelfile.Write(w, FileKind, fileVersion, file{p.stored, model.Bytes()})
}

// Load reads a plan that Save wrote.
func Load(r io.Reader) (*Plan, error) {
	var f file
	if err := modelfile.Read(r, FileKind, fileVersion, &f); err != nil {
		return nil, err
	}
	model, err := customers.Load(bytes.NewReader(f.Model))
	if err != nil {
		return nil, err
	}
	if !f.Plan.isSound(len(model.Summary().Responses)) {
		return nil, fmt.Errorf("%w: its parts do not fit together", modelfile.ErrAltered)
	}
	return &Plan{f.Plan, model}, nil
}
