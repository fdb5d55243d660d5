package modelfile

import (
	"bytes"
	"io"
	"testing"
)

type blob []byte

func (b blob) Len() int                           { return len(b) }
func (b blob) WriteTo(w io.Writer) (int64, error) { return bytes.NewReader(b).WriteTo(w) }

func TestBlobsAreEncodedAsTheLibraryWould(t *testing.T) {
	type inner struct {
		Values blob
		Z      []string
		hidden int
	}
	for _, size := range []int{0, 23, 24, 255, 256, 65535, 65536} {
		payload := struct {
			Present, Absent *inner
			Name            string
			Own             blob
		}{Present: &inner{bytes.Repeat([]byte{7}, size), []string{"a"}, 1}, Name: "x", Own: blob{1}}
		e, err := encode(payload)
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		want, _ := e.mode.Marshal(payload)
		if promised := e.size(); e.write(&got) != nil || !bytes.Equal(got.Bytes(), want) || promised != uint64(len(want)) {
			t.Errorf("with %d bytes, %d are promised and %d written, and they differ from the library's %d", size, promised, got.Len(), len(want))
		}
	}
}
