package customers

import (
	"fmt"
	"io"
	"slices"

	"github.com/habitcast/habitcast/internal/modelfile"
)

// FileKind names the kind of model in a saved file.
const FileKind = "customers"

const fileVersion = 1

// Save writes the model. Equal models give equal bytes.
func (m *Model) Save(w io.Writer) error {
	return modelfile.Write(w, FileKind, fileVersion, m.parameters)
}

// Load reads a model that Save wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	if err := modelfile.Read(r, FileKind, fileVersion, &m.parameters); err != nil {
		return nil, err
	}
	if !m.isSound() {
		return nil, fmt.Errorf("%w: its parts do not fit together", modelfile.ErrAltered)
	}
	m.knowCalendars()
	return m, nil
}

// isSound checks the sizes that the simulator and the kernels rely on.
func (p *parameters) isSound() bool {
	s := p.Space
	if s == nil || s.Tick <= 0 || len(s.Windows) == 0 || len(s.Windows) > MaxWindows || s.Windows[0] <= 0 || !slices.IsSorted(s.Windows) ||
		len(s.Scales) != len(s.Words.types()) || len(s.Scales) > MaxEventTypes ||
		len(p.Responses) == 0 || len(p.Responses) != len(s.Words.Responses) ||
		s.Singles != nil && len(s.Singles) != len(p.Responses) ||
		s.Receipts != nil && len(s.Receipts) != len(p.Responses) || s.BurstLimits != nil && len(s.BurstLimits) != len(p.Responses) ||
		slices.ContainsFunc(s.BurstLimits, func(limit int) bool { return limit < leastBurst }) {
		return false
	}
	if a := p.Attributes; a != nil && (len(a.Values) != len(a.Users)*len(a.Names) || len(s.Statics) != 1+len(a.Names)) {
		return false
	}
	columns := len(s.columns())
	return columns <= mostColumns && !slices.ContainsFunc(p.Responses, func(m responseModel) bool { return !m.isSound(columns) })
}

func (m *responseModel) isSound(columns int) bool {
	return len(m.Weights) == columns && m.RowsPerOccasion >= 1 && m.Ceiling > 0 && m.Forgetting >= 0 &&
		(m.Amounts == nil || len(m.Amounts.Weights) == columns) &&
		(m.Prior == nil || m.Prior.isSound()) &&
		len(m.Calendar.Holidays.Days) == len(m.Calendar.Holidays.Kinds) && m.Calendar.Holidays.Names <= len(m.Calendar.Holidays.Days) &&
		len(m.Calendar.Weights) == m.Calendar.features(period{0, day}).Cols &&
		(m.Groups == nil || m.Groups.isSound(columns))
}

func (p *prior) isSound() bool {
	return len(p.Weights) > 0 && len(p.Weights) == len(p.Bases)*len(p.Hazards) &&
		!slices.ContainsFunc(p.Bases, func(b rateBasis) bool { return !(b.Shape > 0 && b.Decay > 0) })
}

func (m *groupModel) isSound(columns int) bool {
	return m.Count > 0 && len(m.Groups) == m.Count && len(m.Users) == len(m.Members) &&
		!slices.ContainsFunc(m.Members, func(g uint8) bool { return int(g) >= m.Count }) &&
		!slices.ContainsFunc(m.Groups, func(g group) bool {
			return len(g.Couplings) != m.Count*len(moodWindows) || len(g.Deviations) != 0 && len(g.Deviations) != columns
		})
}
