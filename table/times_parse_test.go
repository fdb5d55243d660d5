package table

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseTimes(t *testing.T) {
	east := time.FixedZone("east", 3600)
	got, err := ParseTimes("time", []string{"2024-03-01", "", "2024-03-01T12:00:00Z"}, Options{Location: east})
	want := []int64{time.Date(2024, 3, 1, 0, 0, 0, 0, east).UnixMicro(), NoTime, time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC).UnixMicro()}
	if err != nil || !slices.Equal(got.Times, want) {
		t.Errorf("got %v, %v; want %v", got.Times, err, want)
	}
	for _, bad := range []string{"soon", "NA", "2024-02-30"} {
		if _, err := ParseTimes("time", []string{"2024-03-01", bad}, Options{}); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}
