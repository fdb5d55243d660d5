package modelfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/habitcast/habitcast/internal/modelfile"
)

type payload struct {
	Weights []float64
	Counts  map[string]int
	Until   time.Time
}

func saved(tb testing.TB, version int, p payload) []byte {
	tb.Helper()
	var file bytes.Buffer
	if err := modelfile.Write(&file, "customers", version, p); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func TestPayloadsComeBackExactlyAndHaveOneEncoding(t *testing.T) {
	want := payload{Weights: make([]float64, 200_000), Counts: map[string]int{}, Until: time.Date(2024, 1, 2, 3, 4, 5, 6, time.UTC)}
	copy(want.Weights, []float64{0.1, math.Pi, 5e-324, math.Inf(-1), math.Copysign(0, -1), math.NaN()})
	for i := range 50 {
		want.Counts[fmt.Sprint(i)] = i
	}
	file := saved(t, 1, want)
	if !bytes.Equal(file, saved(t, 1, want)) {
		t.Error("two writes differ")
	}
	var got payload
	if err := modelfile.Read(bytes.NewReader(file), "customers", 2, &got); err != nil {
		t.Fatal(err)
	}
	if fmt.Sprint(got.Weights) != fmt.Sprint(want.Weights) || !reflect.DeepEqual(got.Counts, want.Counts) || !got.Until.Equal(want.Until) {
		t.Errorf("got %v, %v, %v", got.Weights[:6], got.Counts, got.Until)
	}
	if info, err := modelfile.ReadInfo(bytes.NewReader(file)); err != nil || info != (modelfile.Info{Kind: "customers", Version: 1}) {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	file := saved(t, 2, payload{Weights: []float64{1, 2, math.E}})
	check := func(data []byte, kind string, version int, want error) {
		t.Helper()
		if err := modelfile.Read(bytes.NewReader(data), kind, version, new(payload)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", data, err, want)
		}
	}
	check(nil, "customers", 2, modelfile.ErrNotModel)
	check([]byte(strings.Repeat("user,time\n", 20)), "customers", 2, modelfile.ErrNotModel)
	check(file, "points", 2, modelfile.ErrWrongKind)
	check(file, "customers", 1, modelfile.ErrNewer)
	check(append(bytes.Clone(file), 0), "customers", 2, modelfile.ErrAltered)
	for length := 1; length < len(file); length++ {
		check(file[:length], "customers", 2, modelfile.ErrTruncated)
	}
	for place := bytes.IndexByte(file, '\n') + 1; place < len(file); place++ {
		altered := bytes.Clone(file)
		altered[place] ^= 4
		check(altered, "customers", 2, modelfile.ErrAltered)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(saved(f, 1, payload{Weights: []float64{1, math.Pi}, Counts: map[string]int{"a": 1}}))
	f.Add([]byte("\xa2\x67Weights\x81\x01\x65Until\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		// The checksums stop nearly every change, so the bytes are also tried as a payload.
		files := [][]byte{data}
		var sealed bytes.Buffer
		if modelfile.Write(&sealed, "customers", 1, cbor.RawMessage(data)) == nil {
			files = append(files, sealed.Bytes())
		}
		for _, file := range files {
			err := modelfile.Read(bytes.NewReader(file), "customers", 1, new(payload))
			reasons := []error{nil, modelfile.ErrNotModel, modelfile.ErrTruncated, modelfile.ErrAltered, modelfile.ErrNewer, modelfile.ErrWrongKind}
			if !slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) }) {
				t.Errorf("%v names no reason", err)
			}
		}
	})
}
