package cli

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/table"
)

var shopperColumns = []string{"visits_a_year", "basket_value", "discount_percent", "online_percent", "months_as_customer"}

// shopperKinds have the means and standard deviations of shopperColumns.
var shopperKinds = []struct {
	rows              int
	means, deviations []float64
}{
	{1000, []float64{48, 62, 12, 20, 70}, []float64{8, 12, 3, 6, 16}},
	{750, []float64{14, 34, 14, 30, 24}, []float64{4, 8, 4, 8, 7}},
	{600, []float64{34, 40, 42, 35, 48}, []float64{7, 9, 6, 9, 13}},
	{450, []float64{24, 118, 11, 80, 36}, []float64{5, 19, 3, 6, 10}},
	{200, []float64{96, 24, 8, 12, 44}, []float64{13, 6, 2, 3, 12}},
}

// simulateShoppers returns a table of shoppers in random order, and the kind of each.
func simulateShoppers(seed uint64) (*table.Table, []int) {
	random := rand.New(rand.NewPCG(seed, 0))
	var kinds []int
	for kind, k := range shopperKinds {
		for range k.rows {
			kinds = append(kinds, kind)
		}
	}
	random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
	data, names := points.Data{Names: shopperColumns}, make([]string, len(kinds))
	for row, kind := range kinds {
		names[row] = fmt.Sprintf("S%04d", row+1)
		for j, mean := range shopperKinds[kind].means {
			value := mean + shopperKinds[kind].deviations[j]*random.NormFloat64()
			data.Values = append(data.Values, math.Round(10*math.Abs(value))/10)
		}
	}
	return table.New(append([]table.Column{table.Texts("shopper", names)}, dataColumns(data)...)...), kinds
}

func pointsDemo(j *job, folder string) error {
	input, output := filepath.Join(folder, "shoppers.csv"), filepath.Join(folder, "clusters.csv")
	model, page := filepath.Join(folder, "clusters.model"), filepath.Join(folder, "points.html")
	shoppers, kinds := simulateShoppers(j.seed)
	if err := shoppers.WriteFile(j.ctx, input); err != nil {
		return err
	}
	r, err := j.clusterPoints(input, points.ClusterOptions{Ignore: []string{"shopper"}}, []string{"shopper"})
	if err != nil {
		return err
	}
	if err := cmp.Or(r.table.WriteFile(j.ctx, output), j.writeFile(model, r.model), j.writeFile(page, r.report)); err != nil {
		return err
	}
	found := make([]int, len(kinds))
	for row, cluster := range r.table.Column("cluster").Wholes {
		found[row] = int(cluster)
	}
	_, err = fmt.Fprintf(j.stdout(), `Simulated %d shoppers of %d kinds, and found %d clusters without being told how many.
They agree with the true kinds at %.3f, where 1 is perfect (normalised mutual information).

Open the report:  %s
Repeat it:        habitcast points cluster %s --keep shopper --report %[5]s
Assign rows:      habitcast points score %[7]s %[6]s
`, len(kinds), len(shopperKinds), slices.Max(found), planted.NMI(kinds, found), page, input, model)
	return err
}
