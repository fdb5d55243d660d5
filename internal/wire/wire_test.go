package wire_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/wire"
)

type padded struct {
	Small uint8
	Wide  float64
	Flag  bool
}

type varied struct {
	Name         string
	A, B         int32
	One          padded
	Many         []padded
	Bytes        []byte
	Nested       [][]float32
	Pair         [2][]string
	Optional     *padded
	Counts       map[string]int
	Nothing      struct{}
	ByNumber     map[uint16][]int
	Last, Latest uint8
}

func roundTrip[T any](value T, local any) (copied T, data []byte, err error) {
	if data, err = wire.Marshal(&value); err == nil {
		err = wire.Unmarshal(data, &copied, local)
	}
	return copied, data, err
}

func TestValuesComeBackEqual(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		value := rapid.Make[varied]().Draw(r, "value")
		copied, data, err := roundTrip(value, nil)
		if size, _ := wire.Size(&value); err != nil || !reflect.DeepEqual(copied, value) || size != len(data) {
			r.Fatalf("got %v in %d bytes for a size of %d: %v", copied, len(data), size, err)
		}
		if _, again, _ := roundTrip(copied, nil); !bytes.Equal(again, data) {
			r.Fatal("the copy has other bytes")
		}
		at := rapid.IntRange(0, len(data)-1).Draw(r, "at")
		if data[at]++; !errors.Is(wire.Unmarshal(data, new(varied), nil), wire.ErrDamaged) || wire.Unmarshal(data[:at], new(varied), nil) == nil {
			r.Fatal("damage went unseen")
		}
	})
}

type label string

func (l label) String() string { return string(l) }

type tree struct {
	label    fmt.Stringer
	children []tree
	when     time.Time
	zone     *time.Location
	home     *int `wire:"-"`
	work     func()
}

func TestPrivateRecursiveAndLocalFields(t *testing.T) {
	wire.Register(label(""))
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	here, there := new(1), new(2)
	value := tree{label: label("root"), zone: time.UTC, children: []tree{{when: time.Date(2024, 7, 1, 9, 0, 0, 0, paris), home: here}}}
	copied, _, err := roundTrip(value, there)
	if err != nil || copied.label != value.label || copied.zone != time.UTC || copied.children[0].home != there ||
		copied.children[0].when.AddDate(0, 6, 0).Format(time.RFC3339) != "2025-01-01T09:00:00+01:00" {
		t.Errorf("got %+v, %v", copied, err)
	}
	for want, bad := range map[string]tree{"not data": {work: func() {}}, "not registered": {label: time.Second}} {
		if _, _, err := roundTrip(bad, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAppendingToADecodedSliceLeavesItsNeighbour(t *testing.T) {
	copied, _, err := roundTrip([][]int64{{1}, {2}}, nil)
	if copied[0] = append(copied[0], 7, 7, 7); err != nil || copied[1][0] != 2 {
		t.Errorf("got %v, %v", copied, err)
	}
}
