package cli

import (
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"habitcast": func() { os.Exit(Main()) },
		"sample":    sampleMain,
		"smallshop": smallShopMain,
	})
}

// TestScripts runs testdata/*.txtar. Beside testscript's own commands, `status N PROGRAM ARGS...`
// runs a program and checks its exit status, and the condition [slow] holds if HABITCAST_SLOW_TESTS is set.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": checkStatus},
		Condition: func(name string) (bool, error) {
			if name != "slow" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Getenv("HABITCAST_SLOW_TESTS") != "", nil
		},
	})
}

func checkStatus(script *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		script.Fatalf("usage: status N PROGRAM ARGS...")
	}
	got := "exit status 0"
	if err := script.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		script.Fatalf("got %s, want %s", got, args[0])
	}
}
