// Package property runs property tests from a fixed seed, so that a run can be repeated.
// To search further, set RAPID_SEED=0, which picks a random one, and RAPID_CHECKS.
package property

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // Package rapid has defined the flag.
	}
}

// Check fails the test if the property fails on any of its drawn cases.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
