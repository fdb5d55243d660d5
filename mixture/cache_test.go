package mixture

import (
	"slices"
	"testing"
)

func TestTheCacheKeepsWhatFitsAndReloadsTheRest(t *testing.T) {
	const columns = 200
	c := newCache(3, cacheValues) // room for one whole block
	scratch, loads := new(buffer), make([]int, 3)
	for range 2 {
		for index := range loads {
			b, err := c.read(index, scratch, func(into *buffer) (block, error) {
				loads[index]++
				b := into.denseBlock(1, columns)
				for column := range b.values {
					if b.values[column] = float64(index + 1); index == 2 && column > 0 {
						b.values[column] = 1e-30
					}
				}
				return b, nil
			})
			want := [][]float64{slices.Repeat([]float64{1}, columns), slices.Repeat([]float64{2}, columns), {3}}[index]
			if err != nil || !slices.Equal(b.values, want) {
				t.Fatalf("block %d is %v, with the error %v", index, b.values, err)
			}
		}
	}
	if want := []int{1, 2, 1}; !slices.Equal(loads, want) {
		t.Errorf("the blocks were loaded %v times, want %v", loads, want)
	}
}
