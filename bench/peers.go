package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed *.py
var ownScripts embed.FS

// scriptPath returns where a script is: in the shared folder, or written out if it is one of ours.
func (b *bench) scriptPath(name string) (string, error) {
	text, err := ownScripts.ReadFile(name)
	if err != nil {
		return filepath.Join(b.shared, name), nil //nolint:nilerr // it is not one of ours
	}
	path := filepath.Join(b.work, name)
	return path, os.WriteFile(path, text, 0o644)
}

// script runs a Python or R script, such as "peers/glum.py" of the shared folder, and returns its output.
func (b *bench) script(ctx context.Context, path string, args ...any) ([]byte, error) {
	if b.shared == "" || b.peers == "" {
		return nil, errors.New("this suite needs --shared DIR and --peers PREFIX")
	}
	interpreter := "python"
	if filepath.Ext(path) == ".R" {
		interpreter = "Rscript"
	}
	path, err := b.scriptPath(path)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, filepath.Join(b.peers, "bin", interpreter), path)
	command.Args = append(command.Args, words(args)...)
	// These would keep OpenBLAS from using its best kernels.
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	})
	return output(command)
}

// runPeer runs a script and decodes each JSON line that it prints. There is at least one.
func runPeer[Line any](ctx context.Context, b *bench, path string, args ...any) ([]Line, error) {
	printed, err := b.script(ctx, path, args...)
	if err != nil {
		return nil, err
	}
	var lines []Line
	for text := range bytes.Lines(printed) {
		if !bytes.HasPrefix(text, []byte("{")) {
			continue
		}
		var line Line
		if err := json.Unmarshal(text, &line); err != nil {
			return nil, fmt.Errorf("%s printed %s: %w", path, bytes.TrimSpace(text), err)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("%s printed no result", path)
	}
	return lines, nil
}

// input returns the path of a file of peers/make_inputs.py, and makes its group if the file is missing.
func (b *bench) input(ctx context.Context, group, name string) (string, error) {
	path := filepath.Join(b.work, name)
	_, err := os.Stat(path)
	if err != nil {
		_, err = b.script(ctx, "peers/make_inputs.py", b.work, group)
	}
	return path, err
}

// readFloats reads a .f64 file: raw little-endian float64 values.
func readFloats(path string) ([]float64, error) {
	raw, err := os.ReadFile(path)
	values := make([]float64, len(raw)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
	}
	return values, err
}

// writeFloats writes a .f64 file.
func writeFloats(path string, values []float64) error {
	raw, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		return err
	}
	return os.WriteFile(path, raw, 0o644)
}

// output runs a command. Its standard error is shown only if it fails.
func output(command *exec.Cmd) ([]byte, error) {
	printed, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", command, err, failure.Stderr)
	}
	return printed, err
}

func words(values []any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}
