package sequences

import (
	"cmp"
	"slices"
	"time"

	"github.com/habitcast/habitcast/sequences/internal/blend"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Summary is a model's settings, the data that it saw, and how its fit went.
type Summary struct {
	Model      Kind `json:"model"`
	Memoryless bool `json:"memoryless,omitempty"`
	// GapSeconds is the pause that ended a visit in the training data, or 0.
	GapSeconds float64 `json:"gap_seconds,omitempty"`

	Users               int `json:"users"`
	Events              int `json:"events"`
	Symbols             int `json:"symbols"`
	Transitions         int `json:"transitions"`
	DistinctTransitions int `json:"distinct_transitions"`

	// Under the blend, the next five are those of its simplicial mixture.
	Components int       `json:"components"`
	Smoothing  float64   `json:"smoothing"`
	Alpha      []float64 `json:"alpha,omitempty"`
	Passes     int       `json:"passes"`
	Converged  bool      `json:"converged"`

	// Experts has the blend's experts by falling mean weight.
	Experts []Expert `json:"experts,omitempty"`
	// Search has the settings that were tried on held-out users.
	Search []Candidate `json:"search,omitempty"`
	Notes  []string    `json:"notes,omitempty"`
}

// Expert is one part of the blend, with its mean weight on held-out transitions.
type Expert struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
}

// Summary describes the model.
func (m *Model) Summary() Summary {
	p, seen := m.predictor, m.about.Seen
	s := Summary{
		Model: p.Kind, Memoryless: p.Global.Memoryless, GapSeconds: m.about.Gap.Seconds(),
		Users: seen.Users, Events: seen.Events, Symbols: len(m.about.Symbols), Transitions: seen.Transitions, DistinctTransitions: len(p.Global.Next),
		Components: len(p.Bases.Prior), Smoothing: p.Bases.Smoothing, Passes: p.Bases.Passes, Converged: p.Bases.Converged,
		Search: slices.Clone(m.about.Search), Notes: slices.Clone(m.about.Notes),
	}
	if p.Bases.Method == chains.Variational && s.Components > 1 {
		s.Alpha = slices.Clone(p.Bases.Prior)
	}
	if p.Kind == Blend {
		for e, weight := range p.Blend.Gate.Overall {
			s.Experts = append(s.Experts, Expert{blend.ExpertNames[e], weight})
		}
		slices.SortStableFunc(s.Experts, func(a, b Expert) int { return cmp.Compare(b.Weight, a.Weight) })
	}
	return s
}

// Gap returns the [ReadOptions.Gap] of the training data. Read histories with the same.
func (m *Model) Gap() time.Duration { return m.about.Gap }
