package sequences

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Kind is a kind of model.
type Kind int

const (
	// Blend weighs both mixtures, longer contexts and the user's own history by the situation.
	Blend Kind = iota
	// Simplicial lets each user draw one of a few basis chains anew at every step, in proportions of
	// their own. It is fitted by variational Bayes, with a learned Dirichlet prior.
	Simplicial
	// SimplicialMAP is the same model with the proportions as parameters, under a flat prior.
	SimplicialMAP
	// Mixture gives each user one of a few chains: the single-cause mixture.
	Mixture
	// Individual gives each user a chain of their own, shrunk toward the global one.
	Individual
	// Global is one chain for all users.
	Global
)

var kindNames = []string{Blend: "blend", Simplicial: "simplicial", SimplicialMAP: "simplicial-map", Mixture: "mixture", Individual: "individual", Global: "global"}

// methods has the kinds that are one mixture.
var methods = map[Kind]chains.Method{Simplicial: chains.Variational, SimplicialMAP: chains.MAP, Mixture: chains.SingleCause}

func (k Kind) valid() bool { return k >= Blend && k <= Global }

// String returns the name by which the command knows the kind.
func (k Kind) String() string {
	if !k.valid() {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return kindNames[k]
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText sets the kind from its name.
func (k *Kind) UnmarshalText(name []byte) error {
	index := slices.Index(kindNames, strings.ToLower(string(name)))
	if index < 0 {
		return fmt.Errorf("there is no model %q; use one of: %s", name, strings.Join(kindNames, ", "))
	}
	*k = Kind(index)
	return nil
}

// MaxComponents bounds the number of chains in a mixture.
const MaxComponents = chains.MaxComponents

// Options are the settings of [Fit]. The zero value is the recommended setting.
type Options struct {
	Model Kind
	// Components is the number of chains in a mixture. By default held-out users choose it, up to 32.
	Components int
	// Smoothing is the pull of each chain toward the global one. For a mixture it is the number of
	// pseudo-transitions for each distinct transition in a row, and for Individual the number for a
	// whole row. By default held-out users choose it.
	Smoothing float64
	// MaxPasses bounds the passes over the data for one mixture. The default is 200.
	MaxPasses int
	// Memoryless ignores the order of events. Simplicial is then latent Dirichlet allocation, and
	// SimplicialMAP is probabilistic latent semantic analysis. It does not go with Blend.
	Memoryless bool
}

// Check reports settings that [Fit] would refuse.
func (o Options) Check() error {
	const leastSmoothing, mostSmoothing = 1e-9, 1e9
	switch {
	case !o.Model.valid():
		return fmt.Errorf("there is no model number %d", int(o.Model))
	case o.Components < 0 || o.Components > MaxComponents:
		return fmt.Errorf("the number of components is %d; give one from 1 to %d", o.Components, MaxComponents)
	case o.Components > 1 && (o.Model == Global || o.Model == Individual):
		return fmt.Errorf("the %v model has no components; leave their number out, or choose a mixture", o.Model)
	case o.Smoothing != 0 && !(o.Smoothing >= leastSmoothing && o.Smoothing <= mostSmoothing):
		return fmt.Errorf("the smoothing is %v; give a number from %g to %g", o.Smoothing, leastSmoothing, mostSmoothing)
	case o.MaxPasses < 0:
		return fmt.Errorf("the limit on passes is %d; give a positive number", o.MaxPasses)
	case o.Memoryless && o.Model == Blend:
		return errors.New("the blend cannot be memoryless; choose another model, such as simplicial")
	}
	return nil
}

func (o Options) maxPasses() int { return cmp.Or(o.MaxPasses, 200) }
