package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/atomicfile"
	"github.com/habitcast/habitcast/sequences"
)

// sequencesSuite measures the prediction of next events: its accuracy, and its speed beside LDA.
func sequencesSuite(ctx context.Context, b *bench) error {
	if b.shared == "" || b.peers == "" {
		return errors.New("this suite needs --shared DIR and --peers PREFIX")
	}
	for _, part := range []func(context.Context) error{b.sequencePasses, b.sequenceFullFit, b.topicAgreement, b.sequenceRanking, b.sequenceAccuracy} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) sequenceData(name string) string {
	return filepath.Join(b.shared, "data", "sequences", name+".seq.gz")
}

// habitcastJSON runs the command with --json, and decodes what it prints.
func habitcastJSON[Summary any](ctx context.Context, b *bench, args ...any) (summary Summary, used usage, err error) {
	if used, err = b.habitcast(ctx, append(args, "--json", "--quiet")...); err == nil {
		err = json.Unmarshal(used.Output, &summary)
	}
	return summary, used, err
}

// writeSequences writes a .seq file into the work folder.
func (b *bench) writeSequences(name string, lines [][]string) (path string, err error) {
	data, err := sequences.New(lines)
	if err != nil {
		return "", err
	}
	path = filepath.Join(b.work, name)
	return path, atomicfile.Write(context.Background(), path, data.WriteLines)
}

// holdOutLines writes the lines of a data set to two files: every fifth from the given one, and the rest.
func (b *bench) holdOutLines(ctx context.Context, name string, first int) (train, test string, err error) {
	data, err := sequences.ReadFile(ctx, b.sequenceData(name), sequences.ReadOptions{})
	if err != nil {
		return "", "", err
	}
	var kept, heldOut [][]string
	for line := range data.Len() {
		if line%5 == first-1 {
			heldOut = append(heldOut, data.Events(line))
		} else {
			kept = append(kept, data.Events(line))
		}
	}
	if train, err = b.writeSequences("train.seq", kept); err == nil {
		test, err = b.writeSequences("test.seq", heldOut)
	}
	return train, test, err
}

var slideModels = []sequences.Kind{sequences.Global, sequences.Individual, sequences.Mixture, sequences.SimplicialMAP, sequences.Simplicial}

func (b *bench) sequenceAccuracy(ctx context.Context) error {
	out := newResults("Perplexity with every fifth line held out", "data", "from line", "global", "individual", "mixture", "MAP", "variational", "Kneser-Ney", "LightGBM", "blend")
	for _, set := range []struct {
		name  string
		first int
	}{{"msnbc/min9", 5}, {"msnbc/min9", 1}, {"unix_schonlau/first5000", 5}, {"mvad/mvad", 5}} {
		train, test, err := b.holdOutLines(ctx, set.name, set.first)
		if err != nil {
			return err
		}
		ours, _, err := habitcastJSON[sequences.Evaluation](ctx, b, "sequences", "evaluate", train, "--test", test, "--components", "2,3,5,10,20,32")
		if err != nil {
			return err
		}
		peers, err := runPeer[struct{ Perplexity float64 }](ctx, b, "sequences_peer.py", train, test)
		if err != nil {
			return err
		}
		best := func(kind sequences.Kind) string {
			result, _ := ours.Best(kind)
			return fmt.Sprintf("%.3f", result.Perplexity)
		}
		row := []any{set.name, set.first}
		for _, kind := range slideModels {
			row = append(row, best(kind))
		}
		for _, peer := range peers {
			row = append(row, fmt.Sprintf("%.3f", peer.Perplexity))
		}
		out.row(append(row, best(sequences.Blend))...)
	}
	return out.print()
}

func (b *bench) sequenceRanking(ctx context.Context) error {
	e, _, err := habitcastJSON[sequences.Evaluation](ctx, b, "sequences", "evaluate", b.sequenceData("msnbc/min9"),
		"--folds", 10, "--components", "2,5,10,20", "--models", "global,individual,mixture,simplicial-map,simplicial")
	if err != nil {
		return err
	}
	out := newResults("The slides' models on MSNBC min9, 10 folds", "model", "components", "all transitions", "last ones")
	for _, r := range e.Results {
		out.row(r.Model, r.Components, r.Perplexity, r.LastPerplexity)
	}
	return out.print()
}
