package expansion_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/internal/expansion"
)

// stretcher gives so many bytes for each one that it reads.
type stretcher struct {
	stored io.Reader
	ratio  int
}

func (s stretcher) Read(buffer []byte) (int, error) {
	n, err := s.stored.Read(buffer[:len(buffer)/s.ratio])
	return n * s.ratio, err
}

func TestOnlyWhatIsBothLargeAndDenseIsStopped(t *testing.T) {
	for _, c := range []struct {
		stored, ratio int
		want          error
	}{
		{expansion.FreeBytes / 1000, 1000, nil},
		{2 * expansion.FreeBytes / expansion.MaxRatio, expansion.MaxRatio, nil},
		{2 * expansion.FreeBytes / 1000, 1000, expansion.ErrTooLarge},
	} {
		r, _ := expansion.Reader(strings.NewReader(strings.Repeat("x", c.stored)), func(r io.Reader) (stretcher, error) { return stretcher{r, c.ratio}, nil })
		if n, err := io.Copy(io.Discard, r); !errors.Is(err, c.want) || err != nil && n > expansion.FreeBytes+1<<20 {
			t.Errorf("%d bytes, expanded %d times, gave %d and %v", c.stored, c.ratio, n, err)
		}
	}
}
