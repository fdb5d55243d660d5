package minqueue

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
)

func TestPopsComeInOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var queue Queue
		var held []float32
		keys := rapid.SliceOf(rapid.Float32Range(0, 1e12)).Draw(t, "keys")
		for i, key := range keys {
			queue.Push(max(key, 0), int32(i))
			for held = append(held, key); len(held) > 0 && (i == len(keys)-1 || rapid.Bool().Draw(t, "pop")); held = held[1:] {
				slices.Sort(held)
				if got, value := queue.Pop(); got != held[0] || keys[value] != got {
					t.Fatalf("popped %v with the value %d, want %v", got, value, held[0])
				}
			}
		}
	})
}
