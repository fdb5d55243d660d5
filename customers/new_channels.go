package customers

import "slices"

// newChannels marks the event types that are stimuli, and were hardly used before the late period.
func (t *training) newChannels() (isNew []bool) {
	early, late := make([]int, len(t.space.Scales)), make([]int, len(t.space.Scales))
	for _, histories := range t.sampled {
		for _, h := range histories {
			for _, r := range h.Records {
				if r.Time < t.late.From {
					early[r.Kind]++
				} else {
					late[r.Kind]++
				}
			}
		}
	}
	const timesAsMany = 4
	for kind := range late {
		isNew = append(isNew, !t.space.Words.isResponse(uint16(kind)) && late[kind] >= max(usualRows, timesAsMany*early[kind]))
	}
	return isNew
}

// admitNewChannels gives their columns the natural penalty at most, as no backtest could judge them.
func (c chooser) admitNewChannels(chosen []candidate, isNew []bool) {
	for _, response := range c.happening() {
		factors := slices.Clone(chosen[response].factors)
		for i, column := range c.space.columns() {
			if c.space.isStimulus(column) && !column.isProduct() && isNew[column.kind] {
				factors[i] = min(factors[i], c.naturalPenalty(response)/chosen[response].penalty)
			}
		}
		chosen[response].factors = factors
	}
}
