package server

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/sequences"
)

// model is one version of a model file, ready for requests. It never changes.
type model struct {
	name, kind string
	// version is the start of the file's SHA-256.
	version string
	loaded  time.Time
	value   served
	// panel is made when the front page first asks for it.
	panel func() panel
}

// served is a library's model, with what every request would otherwise work out again.
type served interface {
	summary() any
	panel() panel
}

var loaders = map[string]func(io.Reader) (served, error){
	customers.FileKind:  loadWith(customers.Load, newCustomerModel),
	plan.FileKind:       loadWith(plan.Load, newContactPlan),
	points.ClustersKind: loadWith(points.Load, newClusterModel),
	points.DensityKind:  loadWith(points.LoadDensity, newDensityModel),
	roads.Kind:          loadWith(roads.Load, newRoadModel),
	sequences.FileKind:  loadWith(sequences.Load, newSequenceModel),
}

func loadWith[M any](load func(io.Reader) (M, error), prepare func(M) served) func(io.Reader) (served, error) {
	return func(r io.Reader) (served, error) {
		loaded, err := load(r)
		if err != nil {
			return nil, err
		}
		return prepare(loaded), nil
	}
}

func readModel(path, name string) (m *model, err error) {
	defer func() {
		// The earlier model must outlive a file whose checksums are right and whose contents are not.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", modelfile.ErrAltered, cause)
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := modelfile.ReadInfo(file)
	if err != nil {
		return nil, err
	}
	load, known := loaders[info.Kind]
	if !known {
		return nil, fmt.Errorf("%w: this one cannot serve %q models; upgrade habitcast", modelfile.ErrNewer, info.Kind)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	hash := sha256.New()
	value, err := load(io.TeeReader(file, hash))
	if err != nil {
		return nil, err
	}
	return &model{name, info.Kind, hex.EncodeToString(hash.Sum(nil)[:6]), time.Now().UTC(), value, sync.OnceValue(value.panel)}, nil
}

// modelInfo describes a model to callers.
type modelInfo struct {
	Model   string    `json:"model" doc:"The name of its file, by which requests choose it."`
	Kind    string    `json:"kind"`
	Version string    `json:"version" doc:"The first 12 digits of the file's SHA-256."`
	Loaded  time.Time `json:"loaded"`
	Problem string    `json:"problem,omitempty" doc:"Why the file as it is now was not loaded. This earlier model goes on answering."`
	Summary any       `json:"summary" doc:"Its settings, the data that it saw, and how its fit converged."`
}

func (f *modelFile) info() modelInfo {
	m := f.current.Load()
	return modelInfo{m.name, m.kind, m.version, m.loaded, f.problem(), m.value.summary()}
}
