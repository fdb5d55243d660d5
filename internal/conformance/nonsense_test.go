// These tests run on one thread, where the race detector has nothing to find.

//go:build !race

package conformance

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"
)

// spot is a value in a payload, which can be replaced.
type spot struct {
	place string
	value any
	set   func(any)
}

// spots lists the values of a payload. Of a list it takes only the ends, unless all are wanted.
func spots(value any, place string, set func(any), all bool) []spot {
	list := []spot{{place, value, set}}
	switch value := value.(type) {
	case map[any]any:
		for _, name := range slices.SortedFunc(maps.Keys(value), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
			list = append(list, spots(value[name], fmt.Sprint(place, ".", name), func(v any) { value[name] = v }, all)...)
		}
	case []any:
		for i, item := range value {
			if all || i == 0 || i == len(value)-1 {
				list = append(list, spots(item, fmt.Sprint(place, ".", i), func(v any) { value[i] = v }, all)...)
			}
		}
	}
	return list
}

// nonsense returns other sizes for a list, and other values for a number, which may be a size or an index.
func nonsense(value any) []any {
	switch value := value.(type) {
	case map[any]any:
		return []any{nil}
	case []any:
		if len(value) > 0 {
			return []any{nil, value[:len(value)-1], append(slices.Clip(value), value[len(value)-1])}
		}
	case []byte:
		const element = 8
		if len(value) >= element {
			return []any{nil, value[element:], append(bytes.Repeat([]byte{0xff}, element), value[element:]...), append(bytes.Repeat([]byte{0x7f}, element), value[element:]...)}
		}
	case uint64:
		return []any{0, -1, value + 1, 200, 1 << 30}
	case int64:
		return []any{0, -1 << 30, 1 << 30}
	case float64:
		return []any{0.0, -1.0, math.NaN()}
	case string:
		return []any{""}
	}
	return nil
}

// use loads a file and, if that works, uses the model. It runs on one thread, where a panic reaches it.
func (s subject) use(ctx context.Context, file []byte, change string) (failure string) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go guardMemory(ctx, s.name+", "+change)
	defer func() {
		if cause := recover(); cause != nil {
			failure = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	if m, err := s.load(bytes.NewReader(file)); err == nil {
		// Either may refuse.
		_, _ = s.answer(ctx, m, fewQuestions(s.questions))
		_ = s.explore(ctx, m)
	}
	return ""
}

// guardMemory ends the process before a model that runs away takes all the machine's memory.
func guardMemory(ctx context.Context, culprit string) {
	const mostBytes = 1 << 30
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	isHuge := func() bool {
		metrics.Read(heap)
		return heap[0].Value.Uint64() > mostBytes
	}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		// It may be earlier models: one that has a sync.Pool lasts for two more collections.
		for collections := 0; isHuge() && ctx.Err() == nil; collections++ {
			if collections == 3 {
				panic("the memory grows without bound: " + culprit)
			}
			runtime.GC()
		}
	}
}

func fewQuestions(name string) []byte {
	lines := slices.Collect(bytes.Lines(testdata(name)))
	return slices.Concat(lines[0], bytes.Join(lines[len(lines)-4:], nil))
}

// Checksums catch accidents. These files have the right ones, and parts that do not fit together.
func TestNonsenseInAFileCannotPanic(t *testing.T) {
	if !isSlow() {
		t.Skip("set HABITCAST_SLOW_TESTS")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	forEachSubject(t, func(t *testing.T, s subject) {
		if s.name == "plain" || s.name == "full" {
			t.Skip("extras has the same parts, and takes less time")
		}
		info, payload := open(saved(s.reopen(s.released())))
		for _, at := range spots(payload, "", nil, false)[1:] {
			for _, value := range nonsense(at.value) {
				at.set(value)
				change := fmt.Sprintf("with %s as %.40s", at.place, fmt.Sprint(value))
				if failure := s.use(t.Context(), sealed(info, payload), change); failure != "" {
					t.Errorf("%s: %s", change, failure)
				}
			}
			at.set(at.value)
		}
	})
}

// FuzzModelFile makes two changes at once, in any place, and then seals the file again.
func FuzzModelFile(f *testing.F) {
	f.Add(uint8(0), uint32(1), uint8(0), uint32(2), uint8(1))
	list := subjects()
	f.Fuzz(func(t *testing.T, kind uint8, firstPlace uint32, firstChange uint8, secondPlace uint32, secondChange uint8) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		s := list[int(kind)%len(list)]
		info, payload := open(s.released())
		var changes strings.Builder
		for i, change := range []uint8{firstChange, secondChange} {
			places := spots(payload, "", nil, i == 0)[1:]
			at := places[int([]uint32{firstPlace, secondPlace}[i])%len(places)]
			if values := nonsense(at.value); len(values) > 0 {
				fmt.Fprintf(&changes, "with %s as %.40s ", at.place, fmt.Sprint(values[int(change)%len(values)]))
				at.set(values[int(change)%len(values)])
			}
		}
		if failure := s.use(t.Context(), sealed(info, payload), changes.String()); failure != "" {
			t.Errorf("%s, %s: %s", s.name, &changes, failure)
		}
	})
}
