package roads

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	_ "time/tzdata" // A model's zone must load on any machine.

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/roads/network"
)

// Kind names these models in their files.
const Kind = "roads"

const fileVersion = 1

// saved is all of a model that is not derived when it is loaded. It has one of the two estimators.
type saved struct {
	Summary      Summary
	Network      network.Spec
	Zone         zone
	Samples      packed[int32]
	Pooled       *pooled
	Dissertation *dissertation
	Timetable    *timetable
	Trips        *tripModel
	Landmarks    *landmarks
}

// Save writes the model, with its network.
func (m *Model) Save(w io.Writer) error { return modelfile.Write(w, Kind, fileVersion, m.saved) }

// Load reads what [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	s := &m.saved
	err := modelfile.Read(r, Kind, fileVersion, s)
	if err != nil {
		return nil, err
	}
	if m.net, err = network.New(s.Network); err != nil {
		return nil, fmt.Errorf("%w: %w", modelfile.ErrAltered, err)
	}
	if m.location, err = s.Zone.location(); err != nil {
		return nil, err
	}
	links := m.net.Links()
	switch {
	case s.Pooled != nil && s.Pooled.valid(links):
		s.Pooled.attach(m.net)
		m.links = s.Pooled
	case s.Dissertation != nil && s.Dissertation.valid(links):
		s.Dissertation.attach(m.net, newLinkGraph(m.net))
		m.links = s.Dissertation
	}
	if m.links == nil || len(s.Samples) != links || s.Timetable == nil || !s.Timetable.valid(links) ||
		s.Trips == nil || !s.Trips.valid() || m.net.HasCoordinates() && (s.Landmarks == nil || !s.Landmarks.valid(m.net)) {
		return nil, fmt.Errorf("%w: its parts do not fit together; fit the model again", modelfile.ErrAltered)
	}
	m.prepare()
	return m, nil
}

// packed is a slice that is saved as its bytes, which load many times faster than a list of numbers.
type packed[T byte | uint16 | int32 | uint32 | float32 | float64] []T

func (p packed[T]) Len() int { return len(p) * binary.Size(T(0)) }

func (p packed[T]) WriteTo(w io.Writer) (written int64, err error) {
	var buffer []byte
	for part := range slices.Chunk([]T(p), 1<<14) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, part) // It fails only for other types.
		count, err := w.Write(buffer)
		if written += int64(count); err != nil {
			return written, err
		}
	}
	return written, nil
}

func (p *packed[T]) UnmarshalBinary(data []byte) error {
	*p = make([]T, len(data)/binary.Size(T(0)))
	_, err := binary.Decode(data, binary.LittleEndian, []T(*p))
	return err
}

func allBelow[T ~int32](values []T, limit int) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return value < 0 || int(value) >= limit })
}
