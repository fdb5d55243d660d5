package duration_test

import (
	"testing"

	"github.com/habitcast/habitcast/internal/duration"
)

func FuzzALengthIsPositiveAndReadsBack(f *testing.F) {
	for _, seed := range []string{"90m", "1.5d", "26w", "0s", "-1d", "99999999999999999999w", "1e3s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		length, err := duration.Parse(text)
		if err != nil {
			return
		}
		if again, err := duration.Parse(duration.Text(length)); length <= 0 || err != nil || again != length {
			t.Errorf("%q is %v, written %s, which is %v, %v", text, length, duration.Text(length), again, err)
		}
	})
}
