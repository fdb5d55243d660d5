package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/habitcast/habitcast/internal/atomicfile"
	"github.com/habitcast/habitcast/table"
)

// result is what a command has to show. It leaves out what its flag groups cannot ask for.
type result struct {
	// table goes to -o under writesTable, and otherwise to the standard output.
	table *table.Table
	// pieces take the place of a table that may not fit in memory.
	pieces table.Pieces
	// summary takes the table's place on the standard output under --json. It must hold no NaN.
	summary any
	notes   []string
	// model is written to -o under writesModel, and report to --report.
	model, report func(io.Writer) error
}

// tabular is a table, whole or in pieces.
type tabular interface {
	Write(ctx context.Context, w io.Writer, format table.Format) error
	WriteFile(ctx context.Context, path string) error
}

// emit shows the notes, writes the files, and prints last, so that a failure prints no result.
func (j *job) emit(r result) error {
	j.note(r.notes...)
	var summary []byte
	var err error
	if j.json {
		if summary, err = json.MarshalIndent(r.summary, "", "  "); err != nil {
			return fmt.Errorf("encoding the summary: %w", err)
		}
	}
	var rows tabular
	if r.pieces != nil {
		rows = r.pieces
	} else if r.table != nil {
		rows = r.table
	}
	tableToFile := j.groups.has(writesTable) && j.output != "" && j.output != "-"
	if tableToFile {
		err = rows.WriteFile(j.ctx, j.output)
	} else if j.groups.has(writesModel) {
		err = j.writeFile(j.output, r.model)
	}
	if err == nil && j.report != "" {
		err = j.writeFile(j.report, r.report)
	}
	switch {
	case err != nil:
	case j.json:
		_, err = fmt.Fprintf(j.stdout(), "%s\n", summary)
	case rows != nil && !tableToFile:
		err = j.printTable(rows)
	}
	return err
}

// writeFile replaces the file at path all at once.
func (j *job) writeFile(path string, write func(io.Writer) error) error {
	return atomicfile.Write(j.ctx, path, write)
}

func (j *job) printTable(t tabular) error {
	format := table.CSV
	if isTerminal(j.stdout()) {
		format = table.Aligned
	}
	// No bar is drawn between the rows.
	return t.Write(j.command.Context(), j.stdout(), format)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// checkOutputs finds bad output paths before the work, which may be long.
func (j *job) checkOutputs() error {
	switch {
	case j.groups.has(writesModel) && (j.output == "" || j.output == "-"):
		return usagef("name a file for the model with -o FILE")
	case j.report == "-":
		return usagef("name a file for the page with --report FILE.html")
	case j.report != "" && !atomicfile.IsStream(j.report) && sameFile(j.output, j.report):
		return usagef("-o and --report both name %s; give each its own file", j.report)
	case j.groups.has(writesTable):
		if _, _, err := table.FormatOf(j.output); err != nil {
			return usageError{err}
		}
	}
	for _, path := range []string{j.output, j.report} {
		if path == "" || path == "-" || atomicfile.IsStream(path) {
			continue
		}
		if err := j.refuseInput(path); err != nil {
			return err
		}
		if err := atomicfile.Check(path); err != nil {
			return err
		}
	}
	return nil
}

// refuseInput returns an error if the output at path is, or would become, part of the input.
func (j *job) refuseInput(path string) error {
	for _, input := range j.possibleInputs() {
		if j.readsFile(input, path) {
			return usagef("%s is also an input, and would be overwritten; choose another name", path)
		}
		if table.WouldRead(input, path) {
			return usagef("%s would be read as part of the input %s; write it somewhere else", path, input)
		}
	}
	return nil
}

// possibleInputs returns every argument and flag, so that no command has to list its inputs. A flag
// whose name ends in "dir" is a folder to work in.
func (j *job) possibleInputs() []string {
	inputs := slices.Clone(j.command.Flags().Args())
	for _, export := range j.exports {
		inputs = append(inputs, export.Path)
	}
	j.command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "output" && flag.Name != "report" && !strings.HasSuffix(flag.Name, "dir") && flag.Value.Type() == "string" {
			inputs = append(inputs, flag.Value.String())
		}
	})
	return inputs
}

// readsFile sees through links, and through a redirection of the standard input.
func (j *job) readsFile(input, path string) bool {
	output, err := os.Stat(path)
	if err != nil {
		return false
	}
	files, _ := table.Files(input) // Not every argument is a path.
	return slices.ContainsFunc(files, func(name string) bool {
		info, err := os.Stat(name)
		if stdin, isFile := j.command.InOrStdin().(*os.File); isFile && name == "-" {
			info, err = stdin.Stat()
		}
		return err == nil && os.SameFile(info, output)
	})
}

// sameFile compares two paths that need not exist yet.
func sameFile(a, b string) bool {
	first, firstErr := filepath.Abs(a)
	second, secondErr := filepath.Abs(b)
	return firstErr == nil && secondErr == nil && first == second
}
