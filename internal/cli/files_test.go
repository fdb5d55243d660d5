package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func skipUnlessSlow(t *testing.T) {
	t.Helper()
	if os.Getenv("HABITCAST_SLOW_TESTS") == "" {
		t.Skip("set HABITCAST_SLOW_TESTS")
	}
}

// sampleFile returns the path of a small simulated input, or of a model that was fitted to one.
func sampleFile(name string) string { return filepath.Join("..", "conformance", "testdata", name) }

// withSamples splits a command line, and gives the names of samples their paths.
func withSamples(line string) []string {
	args := strings.Fields(line)
	for i, word := range args {
		if strings.HasSuffix(word, ".model") {
			args[i] = sampleFile("release1/" + word)
		} else if word[0] != '@' && strings.Contains(word, ".") {
			args[i] = sampleFile(word)
		}
	}
	return args
}

func scratchFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func runInProcess(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	status = Run(t.Context(), args, strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func leafCommands(path []string, group []*cobra.Command, visit func([]string, *cobra.Command)) {
	for _, command := range group {
		if words := append(slices.Clip(path), command.Name()); command.HasSubCommands() {
			leafCommands(words, command.Commands(), visit)
		} else {
			visit(words, command)
		}
	}
}

// filesOf returns a command line whose every argument, and every flag that reads a file, has a file
// of its own. The outputs are the flags that write one.
func filesOf(t *testing.T, command *cobra.Command) (args, inputs, outputs []string) {
	t.Helper()
	folder := t.TempDir()
	next := func() string {
		inputs = append(inputs, filepath.Join(folder, fmt.Sprint(len(inputs), ".csv")))
		if err := os.WriteFile(inputs[len(inputs)-1], []byte("input"), 0o600); err != nil {
			t.Fatal(err)
		}
		return inputs[len(inputs)-1]
	}
	for _, word := range strings.Fields(command.Use)[1:] {
		if strings.HasPrefix(strings.TrimPrefix(word, "["), "-") {
			break
		}
		args = append(args, next())
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		switch name, usage := pflag.UnquoteUsage(flag); {
		case flag.Name == "horizon":
			args = append(args, "--horizon=1w")
		case !strings.HasPrefix(name, "FILE"):
		case strings.Contains(usage, "write") || strings.Contains(usage, "save"):
			args, outputs = append(args, "--"+flag.Name, filepath.Join(folder, flag.Name+".csv")), append(outputs, "--"+flag.Name)
		default:
			args = append(args, "--"+flag.Name, next())
		}
	})
	return args, inputs, outputs
}

func TestNoCommandWritesOverItsInput(t *testing.T) {
	tried := 0
	leafCommands(nil, commands(), func(words []string, command *cobra.Command) {
		args, inputs, outputs := filesOf(t, command)
		for _, output := range outputs {
			for _, input := range inputs {
				line := slices.Concat(words, args, []string{output, filepath.Dir(input) + "/./" + filepath.Base(input)})
				if status, _, stderr := runInProcess(t, line...); status != exitUsage || !strings.Contains(stderr, "would be overwritten") {
					t.Errorf("%v gave %d, %s", line, status, stderr)
				}
				tried++
			}
		}
	})
	if tried < 80 {
		t.Errorf("only %d pairs of an input and an output were found", tried)
	}
}
