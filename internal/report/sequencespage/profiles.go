package sequencespage

import (
	"cmp"
	"slices"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/sequences"
)

func profileSection(data *sequences.Data, profiles *sequences.Profiles, kind sequences.Kind) report.Section {
	const mostBars, least = 4, 0.02
	section := report.Section{
		Heading: "What is one user made of?", SmallMultiples: true,
		Text: "Each user takes steps from the bases in proportions of their own. These examples are active users, from the most mixed to the most single-minded.",
	}
	if kind == sequences.Mixture {
		section.Text = "Each user follows one basis, and the bars are the chances of which. These examples are active users, from the least certain to the most."
	}
	for _, user := range examples(profiles) {
		list := report.BarList{
			Title: "User " + data.User(user) + " · " + report.Counted(profiles.Transitions[user], "step"),
			Axis:  report.Axis{Unit: report.Percents, Include: []float64{1}},
		}
		for k, share := range profiles.Of(user) {
			if share >= least {
				list.Items = append(list.Items, report.Item{Name: basisName(k), Value: share, Color: report.Nth(k)})
			}
		}
		slices.SortStableFunc(list.Items, func(a, b report.Item) int { return cmp.Compare(b.Value, a.Value) })
		list.Items = list.Items[:min(mostBars, len(list.Items))]
		section.Charts = append(section.Charts, list)
	}
	return section
}

// examples picks from the most active fifth of the users, evenly by their largest proportion.
func examples(profiles *sequences.Profiles) (picked []int) {
	const count = 6
	var users []int
	largest := make([]float64, len(profiles.Transitions))
	for user, transitions := range profiles.Transitions {
		if transitions > 0 {
			users, largest[user] = append(users, user), slices.Max(profiles.Of(user))
		}
	}
	slices.SortStableFunc(users, func(a, b int) int { return profiles.Transitions[b] - profiles.Transitions[a] })
	users = users[:min(len(users), max(count, len(users)/5))]
	slices.SortStableFunc(users, func(a, b int) int { return cmp.Compare(largest[a], largest[b]) })
	for i := range count {
		picked = append(picked, users[(2*i+1)*len(users)/(2*count)])
	}
	return slices.Compact(picked)
}
