package points

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Profile describes a group of rows. Its lists follow [Summary.Columns], in the units of the data.
type Profile struct {
	Rows int `json:"rows"`
	// Exemplar is the most typical row, counted from 1.
	Exemplar int `json:"exemplar_row"`
	// Certainty is the mean probability with which the rows belong to their cluster.
	Certainty  float64   `json:"certainty"`
	Means      []float64 `json:"means"`
	Deviations []float64 `json:"deviations"`
}

// profiles describes each cluster. A column with no value in a cluster gets the column's centre.
func (a Assignment) profiles(v view, count int) []Profile {
	width := len(v.columns)
	profiles, present := make([]Profile, count), vec.NewMatrix(count, width)
	for k := range profiles {
		profiles[k].Means, profiles[k].Deviations = make([]float64, width), make([]float64, width)
	}
	fewestMissing, highest := slices.Repeat([]int{width + 1}, count), make([]float64, count)
	scaling, scaled := stretchOf(v.columns, 0), make([]float64, width)
	for row, cluster := range a.Clusters {
		k, values := cluster-1, v.data.Row(row)
		p := &profiles[k]
		p.Rows, p.Certainty = p.Rows+1, p.Certainty+a.Probabilities[row]
		missing := p.add(values, v, present.Row(k))
		density := a.LogDensities[row] + math.Log(a.Probabilities[row])
		if missing == 0 && scaling.places != nil { // The centre is that on the scale of the fit.
			scaleRow(scaled, values, v.sources, v.columns)
			density += scaling.at(scaled)
		}
		if missing < fewestMissing[k] || (missing == fewestMissing[k] && density > highest[k]) {
			p.Exemplar, fewestMissing[k], highest[k] = row+1, missing, density
		}
	}
	for k := range profiles {
		p := &profiles[k]
		p.Certainty /= float64(p.Rows)
		for j, c := range v.columns {
			count := present.Row(k)[j]
			if p.Deviations[j] = c.unit() * math.Sqrt(p.Deviations[j]/max(1, count)); count == 0 {
				p.Means[j] = c.unscaled(0)
			}
		}
	}
	return profiles
}

// add takes a row into the means and sums of squares by Welford's update, and counts its missing cells.
func (p *Profile) add(row []float64, v view, present []float64) (missing int) {
	for j, source := range v.sources {
		if math.IsNaN(row[source]) {
			missing++
			continue
		}
		present[j]++
		step := row[source] - p.Means[j]
		p.Means[j] += step / present[j]
		step = min(math.Abs(step)/v.columns[j].unit(), farthest)
		p.Deviations[j] += step * step * (1 - 1/present[j])
	}
	return missing
}
