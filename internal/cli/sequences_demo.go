package cli

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/habitcast/habitcast/internal/report/sequencespage"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
	"github.com/habitcast/habitcast/sequences"
	"github.com/habitcast/habitcast/table"
)

// clickTable gives each sequence a visitor and times within one month.
func clickTable(visits [][]string, seed uint64) *table.Table {
	random := rand.New(rand.NewPCG(seed, 0))
	var users, events []string
	var times []int64
	for user, visit := range visits {
		at := time.Date(2024, time.March, 1, 0, 0, random.IntN(30*24*3600), 0, time.UTC)
		for _, event := range visit {
			users, events, times = append(users, fmt.Sprintf("V%04d", user+1)), append(events, event), append(times, at.UnixMicro())
			at = at.Add(time.Duration(5+random.IntN(90)) * time.Second)
		}
	}
	return table.New(table.Texts("user", users), table.Times("time", times, time.UTC), table.Texts("event", events))
}

func sequencesDemo(j *job, folder string) error {
	const visitors, meanSteps = 1000, 25
	input, model, page := filepath.Join(folder, "clicks.csv"), filepath.Join(folder, "clicks.model"), filepath.Join(folder, "sequences.html")
	shop := clicks.Shop()
	visits, _ := shop.Draw(visitors, meanSteps, j.seed)
	if err := clickTable(visits, j.seed).WriteFile(j.ctx, input); err != nil {
		return err
	}
	var findings sequencespage.Findings
	err := j.fitSequences(input, 0, sequencesFit{ForReport: true}, func(found sequencespage.Findings) error {
		findings = found
		return nil
	})
	if err != nil {
		return err
	}
	findings.Source += " (simulated)"
	if err := cmp.Or(j.writeFile(model, findings.Model.Save), j.writeFile(page, pageOf(findings))); err != nil {
		return err
	}
	blend, _ := findings.Evaluation.Best(sequences.Blend)
	global, _ := findings.Evaluation.Best(sequences.Global)
	_, err = fmt.Fprintf(j.stdout(), `Simulated %d visitors of a shop who mix %d ways of behaving, and found %d without being told how many.
On held-out visitors the first guess of the next page is right %.0f%% of the time, against %.0f%% for one chain.

Open the report:  %s
Repeat it:        habitcast sequences fit %s -o %s --report %[6]s
Next pages:       habitcast sequences predict %[8]s %[7]s --top 3
Who will buy:     habitcast sequences predict %[8]s %[7]s --goal checkout --within 5
`, visitors, len(shop.Bases), findings.Model.Summary().Components, 100*(1-blend.ErrorRate), 100*(1-global.ErrorRate), page, input, model)
	return err
}
