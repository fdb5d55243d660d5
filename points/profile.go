package points

import "math"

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
	profiles, present := make([]Profile, count), make([][]float64, count)
	fewestMissing, highest := make([]int, count), make([]float64, count)
	for k := range profiles {
		profiles[k].Means, profiles[k].Deviations, present[k] = make([]float64, width), make([]float64, width), make([]float64, width)
		fewestMissing[k] = width + 1
	}
	scaled := make([]float64, width)
	for row, cluster := range a.Clusters {
		k, missing := cluster-1, 0
		p := &profiles[k]
		p.Rows, p.Certainty = p.Rows+1, p.Certainty+a.Probabilities[row]
		scaleRow(scaled, v.data.Row(row), v.sources, v.columns)
		for j, value := range scaled {
			if math.IsNaN(value) {
				missing++
				continue
			}
			present[k][j]++ // Welford's update
			step := value - p.Means[j]
			p.Means[j] += step / present[k][j]
			p.Deviations[j] += step * (value - p.Means[j])
		}
		if density := a.LogDensities[row] + math.Log(a.Probabilities[row]); missing < fewestMissing[k] || (missing == fewestMissing[k] && density > highest[k]) {
			p.Exemplar, fewestMissing[k], highest[k] = row+1, missing, density
		}
	}
	for k := range profiles {
		p := &profiles[k]
		p.Certainty /= float64(p.Rows)
		for j, c := range v.columns {
			p.Means[j], p.Deviations[j] = c.unscaled(p.Means[j]), c.Scale*math.Sqrt(p.Deviations[j]/max(1, present[k][j]))
		}
	}
	return profiles
}
