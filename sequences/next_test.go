package sequences

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
)

func TestNextAgreesWithPredict(t *testing.T) {
	visits, _ := clicks.Shop().Draw(60, 10, 1)
	training, _ := New(visits)
	for _, kind := range []Kind{Blend, Simplicial, Individual} {
		m, err := Fit(t.Context(), training, Options{Model: kind})
		if err != nil {
			t.Fatal(err)
		}
		property.Check(t, func(r *rapid.T) {
			history := rapid.SliceOf(rapid.SampledFrom(append(m.Symbols(), "", " home ", "new", "newer"))).Draw(r, "history")
			top := rapid.IntRange(0, 20).Draw(r, "top")
			data, _ := New([][]string{history})
			p, _ := m.Predict(t.Context(), data, top)
			want := p.Table()
			want.Notes = p.Notes
			if got, err := m.Next(history, top); err != nil || !reflect.DeepEqual(got, want) {
				r.Fatalf("%s: got %v, %v; want %v", kind, got, err, want)
			}
		})
	}
}
