package cli

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const docsFolder = "../../docs"

var update = flag.Bool("update", false, "rewrite docs/reference.md from the commands' help")

// TestGuides runs the sh blocks of each domain's guide, in a folder with the files of its demo.
func TestGuides(t *testing.T) {
	if os.Getenv("HABITCAST_SLOW_TESTS") == "" {
		t.Skip("HABITCAST_SLOW_TESTS is not set")
	}
	for domain, c := range map[string]struct{ guides, says []string }{
		"customers": {[]string{"customers", "planning"}, []string{"Would it have been right before?", "CTROC curve", "After “catalog”"}},
		"sequences": {[]string{"sequences"}, []string{"Which ways of behaving", "mix 4 ways of behaving, and found 4 "}},
		"roads":     {[]string{"roads"}, []string{"<svg", "The 90% interval"}},
		"points":    {[]string{"points"}, []string{"<svg", "found 5 clusters"}},
	} {
		t.Run(domain, func(t *testing.T) {
			t.Parallel()
			script := "habitcast demo " + domain + " --out . >printed\n! grep -l 'NaN' *.html || exit 1\n"
			for _, phrase := range c.says {
				script += fmt.Sprintf("grep -qF '%s' printed %s.html\n", phrase, domain)
			}
			for _, guide := range c.guides {
				text, err := os.ReadFile(filepath.Join(docsFolder, guide+".md"))
				blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(text), -1)
				if len(blocks) == 0 {
					t.Fatalf("%s.md has no commands: %v", guide, err)
				}
				for _, block := range blocks {
					script += block[1]
				}
			}
			shell, said := exec.CommandContext(t.Context(), "sh", "-exc", script), new(strings.Builder)
			if shell.Dir, shell.Stderr = t.TempDir(), said; shell.Run() != nil {
				t.Error(said)
			}
		})
	}
}

func TestTheReferenceIsTheHelp(t *testing.T) {
	path, want := filepath.Join(docsFolder, "reference.md"), reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date (%v); run: go test ./internal/cli -run Reference -update", path, err)
	}
}

const referenceHead = `# Commands and flags

This page is made from ` + "`--help`" + `. [Files](files.md) has the formats and limits, and [Serving](serving.md) the HTTP API.
The Go packages offer the same operations under the same names; see ` + "`go doc`" + `.

- A table goes to the standard output: aligned on a terminal, and as CSV in a pipe. Progress, notes and errors go to the
  standard error. The exit status is 0 when done, 1 on failure and 2 for wrong usage.
- The same input and ` + "`--seed`" + ` give the same bytes at any ` + "`--threads`" + ` and ` + "`--memory`" + `, on one set of
  [kernels](architecture.md#kernels).
- A date means the start of that day, so only earlier events are known. Durations look like ` + "`90m`, `36h`, `14d` and `26w`" + `.
- ` + "`habitcast --version`" + ` names the build, and ` + "`habitcast completion bash`" + ` (or zsh, fish, powershell) prints a completion script.

## Shared flags

`

// reference describes each flag that many commands share just once.
func reference() string {
	const many = 5
	var leaves []*cobra.Command
	uses := map[string]int{}
	for pending := newGroup("habitcast", "", commands()...).Commands(); len(pending) > 0; {
		command := pending[0]
		if pending = slices.Concat(command.Commands(), pending[1:]); !command.HasSubCommands() {
			leaves = append(leaves, command)
			command.Flags().VisitAll(func(f *pflag.Flag) { uses[flagRow(f)]++ })
		}
	}
	const header = "| Flag | Meaning |\n|---|---|\n"
	var shared []string
	var sections strings.Builder
	for _, command := range leaves {
		var own, names []string
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if row := flagRow(f); uses[row] < many {
				own = append(own, row)
			} else {
				shared, names = append(shared, row), append(names, "`--"+f.Name+"`")
			}
		})
		description := command.Short + "."
		if command.Long != "" {
			description = regexp.MustCompile(`(?m)^  `).ReplaceAllString(command.Long, "      ") // Markdown indents examples further.
		}
		fmt.Fprintf(&sections, "\n## %s\n\n`%s`\n\n%s\n", strings.TrimPrefix(command.CommandPath(), "habitcast "), strings.TrimSuffix(command.UseLine(), " [flags]"), description)
		if own != nil {
			sections.WriteString("\n" + header + strings.Join(own, ""))
		}
		fmt.Fprintf(&sections, "\nShared: %s.\n", strings.Join(names, ", "))
	}
	return referenceHead + header + strings.Join(slices.Compact(slices.Sorted(slices.Values(shared))), "") + sections.String()
}

func flagRow(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name += "`, `-" + f.Shorthand
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) && !strings.Contains(usage, "default") {
		usage += " (default: " + f.DefValue + ")"
	}
	return fmt.Sprintf("| `%s` | %s |\n", name, strings.ReplaceAll(usage, "|", `\|`))
}
