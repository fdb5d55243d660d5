package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/atomicfile"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/sequences"
)

// ldaTiming is a line of peers/lda.py.
type ldaTiming struct {
	Peer           string
	SecondsPerPass float64 `json:"seconds_per_pass"`
}

// sequencePasses charges the whole command, with its reading and its start, to its variational passes.
func (b *bench) sequencePasses(ctx context.Context) error {
	input, err := b.input(ctx, "seq", "users.seq")
	if err != nil {
		return err
	}
	out := newResults("Seconds for a variational pass over 100,000 users", "components", "habitcast", "passes", "peer", "seconds", "ratio")
	for _, components := range []int{10, 20} {
		var summary sequences.Summary
		var times []float64
		for range 3 {
			var used usage
			summary, used, err = habitcastJSON[sequences.Summary](ctx, b, "sequences", "fit", input, "-o", filepath.Join(b.work, "users.model"),
				"--model", "simplicial", "--components", components, "--smoothing", 1)
			if err != nil {
				return err
			}
			times = append(times, used.Seconds/float64(summary.Passes))
		}
		peers, err := runPeer[ldaTiming](ctx, b, "peers/lda.py", input, 5, components)
		if err != nil {
			return err
		}
		for _, peer := range peers {
			out.row(components, median(times), summary.Passes, peer.Peer, peer.SecondsPerPass, peer.SecondsPerPass/median(times))
		}
	}
	return out.print()
}

func (b *bench) sequenceFullFit(ctx context.Context) error {
	const passes = 3
	data, err := sequences.ReadFile(ctx, b.sequenceData("msnbc/all"), sequences.ReadOptions{})
	if err != nil {
		return err
	}
	plain := filepath.Join(b.work, "msnbc.seq")
	if err := atomicfile.Write(ctx, plain, data.WriteLines); err != nil {
		return err
	}
	used, err := b.habitcast(ctx, "sequences", "fit", b.sequenceData("msnbc/all"), "-o", filepath.Join(b.work, "msnbc.model"))
	if err != nil {
		return err
	}
	peers, err := runPeer[ldaTiming](ctx, b, "peers/lda.py", plain, passes, 10, "sklearn")
	if err != nil {
		return err
	}
	out := newResults("The default fit of all MSNBC sequences", "seconds", "peak MB", "3 scikit-learn passes", "ratio")
	out.row(used.Seconds, float64(used.PeakBytes)/1e6, passes*peers[0].SecondsPerPass, passes*peers[0].SecondsPerPass/used.Seconds)
	return out.print()
}

// topicAgreement gives scikit-learn the mean of the α that was learned here, since it learns none.
func (b *bench) topicAgreement(ctx context.Context) error {
	const words, topics = 60, 5
	documents, _ := clicks.Random(words, topics, 0.3, 1).Memoryless().Draw(1000, 50, 1)
	input, err := b.writeSequences("documents.seq", documents)
	if err != nil {
		return err
	}
	model, bases, profiles := filepath.Join(b.work, "lda.model"), filepath.Join(b.work, "topics.csv"), filepath.Join(b.work, "documents.csv")
	summary, _, err := habitcastJSON[sequences.Summary](ctx, b, "sequences", "fit", input, "-o", model, "--model", "simplicial", "--memoryless", "--components", topics, "--smoothing", 0.01)
	if err != nil {
		return err
	}
	for _, args := range [][]any{{"--top", words, "-o", bases}, {input, "-o", profiles}} {
		if _, err := b.habitcast(ctx, append([]any{"sequences", "profile", model}, args...)...); err != nil {
			return err
		}
	}
	lines, err := runPeer[struct{ Topics, Proportions float64 }](ctx, b, "sequences_lda.py", input, bases, profiles, vec.Sum(summary.Alpha)/topics)
	if err != nil {
		return err
	}
	out := newResults(fmt.Sprintf("Total variation from scikit-learn's LDA, %d simulated topics", topics), "furthest topic", "mean over documents")
	out.row(lines[0].Topics, lines[0].Proportions)
	return out.print()
}
