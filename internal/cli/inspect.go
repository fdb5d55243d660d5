package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/parquet-go/jsonlite"
	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/modelfile"
)

// inspector loads a model, and returns its settings, the data it saw and how its fit converged, as
// a value that encodes to a JSON object. The plain listing is made from that object.
type inspector func(io.Reader) (summary any, err error)

// inspectWith makes an inspector from a domain's Load and a function such as (*Model).Summary.
func inspectWith[M, S any](load func(io.Reader) (M, error), summarize func(M) S) inspector {
	return func(r io.Reader) (any, error) {
		model, err := load(r)
		if err != nil {
			return nil, err
		}
		return summarize(model), nil
	}
}

func inspectCommand() *cobra.Command { return inspectCommandFor(inspectors()) }

func inspectCommandFor(kinds map[string]inspector) *cobra.Command {
	return newCommand(&cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's kind, its settings, the data it saw and how its fit converged",
	}, printsJSON, func(j *job) error {
		description, err := loadModel(j, j.arg("MODEL"), func(r io.Reader) (*jsonlite.Value, error) { return describe(r, kinds) })
		if err != nil {
			return err
		}
		if j.json {
			return j.emit(result{summary: json.RawMessage(description.JSON())})
		}
		listing := tabwriter.NewWriter(j.stdout(), 0, 0, 2, ' ', 0)
		listMembers(listing, description, "")
		return listing.Flush()
	})
}

// describe returns the model's summary, led by the kind and version of its file.
func describe(r io.Reader, kinds map[string]inspector) (*jsonlite.Value, error) {
	var header bytes.Buffer
	info, err := modelfile.ReadInfo(io.TeeReader(r, &header))
	if err != nil {
		return nil, err
	}
	inspect, known := kinds[info.Kind]
	if !known {
		return nil, fmt.Errorf("%w: this one knows no %q models; upgrade habitcast", modelfile.ErrNewer, info.Kind)
	}
	summary, err := inspect(io.MultiReader(&header, r))
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(summary)
	if err != nil {
		return nil, err
	}
	object, err := jsonlite.Parse(string(encoded))
	if err != nil {
		return nil, err
	}
	merged := fmt.Sprintf(`{"kind":%s,"file_version":%d`, jsonlite.Quote(info.Kind), info.Version)
	var members strings.Builder
	for key, value := range object.Object {
		if key != "kind" {
			fmt.Fprintf(&members, ",%s:%s", jsonlite.Quote(key), value.JSON())
		}
	}
	return jsonlite.Parse(merged + members.String() + "}")
}

// listMembers prints a line for each member of an object, or item of a list, and indents what is nested.
func listMembers(w io.Writer, parent *jsonlite.Value, indent string) {
	list := func(name string, value *jsonlite.Value) {
		if text, fits := inline(value); fits {
			fmt.Fprintf(w, "%s%s\t%s\n", indent, name, text)
		} else {
			fmt.Fprintf(w, "%s%s\n", indent, name)
			listMembers(w, value, indent+"  ")
		}
	}
	if parent.Kind() == jsonlite.Object {
		for key, value := range parent.Object {
			list(plainText(strings.ReplaceAll(key, "_", " ")), value)
		}
		return
	}
	for i, item := range slices.Collect(parent.Array) {
		list(strconv.Itoa(i+1), item)
	}
}

// inline returns a value as text, if it is simple or a list of simple values.
func inline(value *jsonlite.Value) (text string, fits bool) {
	switch value.Kind() {
	case jsonlite.Object:
		return "", false
	case jsonlite.Array:
		var items []string
		for item := range value.Array {
			if text, fits = inline(item); !fits || item.Kind() == jsonlite.Array || len(text) > 40 {
				return "", false
			}
			items = append(items, text)
		}
		if len(items) > 0 {
			return strings.Join(items, ", "), true
		}
		return "none", true
	case jsonlite.Null:
		return "none", true
	case jsonlite.String:
		return plainText(value.String()), true
	case jsonlite.Number:
		if strings.ContainsAny(value.JSON(), ".e") {
			return strconv.FormatFloat(value.Float(), 'g', 6, 64), true
		}
	}
	return value.JSON(), true
}

func plainText(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
