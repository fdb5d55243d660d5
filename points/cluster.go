package points

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
)

// Clustering is the outcome of [Cluster].
type Clustering struct {
	// Model assigns new rows to the same clusters.
	Model *Model
	// Assignment has the cluster of each row of the data.
	Assignment
	// Profiles describes the clusters in order.
	Profiles []Profile
}

// Cluster groups the rows. Clusters are numbered from 1 by falling size.
func Cluster(ctx context.Context, data Data, options ClusterOptions) (*Clustering, error) {
	if err := cmp.Or(options.Check(), data.check()); err != nil {
		return nil, err
	}
	chosen, err := options.choose(data, nil, true)
	if err != nil {
		return nil, err
	}
	if chosen, err = chosen.forClustering(data, options); err != nil {
		return nil, err
	}
	mayLog := len(chosen.sources)
	if options.Linear || options.Bandwidth > 0 {
		mayLog = 0
	}
	p, err := prepare(ctx, data, chosen, mayLog, options.Seed)
	if err != nil {
		return nil, err
	}
	p.capRepeats()
	if options.Clusters > p.size() {
		return nil, fmt.Errorf("%d clusters need as many distinct rows, and there are %d; ask for fewer", options.Clusters, p.size())
	}
	model := &Model{stored: clusters{Columns: p.columns, Summary: Summary{
		Rows: data.Rows(), DistinctRows: p.size(), Columns: columnNames(p.columns), LogScales: knees(p.columns),
		Method: cmp.Or(options.Method, Search), Asked: options.Clusters, Notes: p.notes,
	}}}
	if err := model.fit(ctx, p, options); err != nil {
		return nil, err
	}
	assignment, err := model.assign(ctx, data, p.sources)
	if err != nil {
		return nil, err
	}
	model = &Model{stored: model.stored.numbered(assignment)} // the old one has evaluators in the old order
	if found := len(model.stored.Components); options.Clusters > found {
		model.stored.Summary.Notes = append(model.stored.Summary.Notes,
			fmt.Sprintf("only %d of the %d clusters asked for are the likeliest for any row", found, options.Clusters))
	}
	return &Clustering{model, assignment, assignment.profiles(view{data, p.sources, p.columns}, len(model.stored.Components))}, nil
}

// forClustering checks the columns against the options. If all are constant it keeps the first,
// since equal rows are one cluster.
func (l layout) forClustering(data Data, options ClusterOptions) (layout, error) {
	switch {
	case len(l.sources) == 0 && len(l.constants) == 0:
		return l, l.nothingLeft()
	case len(l.sources) == 0:
		l.sources, l.notes = []int{data.find(l.constants[0].Name)}, []string{"no column varies, so all rows are one cluster"}
	case options.Shape == Full && len(l.sources) > MaxFullColumns:
		return l, fmt.Errorf("full covariances take at most %d columns, and there are %d; use another shape", MaxFullColumns, len(l.sources))
	}
	return l, nil
}

func (m *Model) fit(ctx context.Context, p prepared, options ClusterOptions) error {
	begun, err := p.bestStart(ctx, options)
	if err != nil {
		return err
	}
	summary, found := &m.stored.Summary, begun.partition
	summary.Start, summary.Shape = begun.Start, Spherical
	switch {
	case options.Method == Exemplars:
		m.stored.Components, summary.Gap = begun.kernels, &begun.Gap
		return nil
	case options.searches():
		found, err = summary.search(ctx, found, p.sample, options)
	case found.sample.size() < p.size():
		found, err = found.grow(ctx, p.head(polishRows))
	}
	if err != nil {
		return err
	}
	if options.Clusters > 0 { // the best weights could empty clusters that the evidence does not want
		m.stored.Components = found.components()
		return nil
	}
	progress.Start(ctx, "weighing the clusters", 0)
	weighed, gap, err := p.reweigh(ctx, found.components())
	m.stored.Components, summary.Gap = weighed, &gap
	return err
}

// search finds the clusters and records what it compared.
func (s *Summary) search(ctx context.Context, from partition, all sample, options ClusterOptions) (partition, error) {
	found, rivals, err := from.search(ctx, all, options.shapes(all.size(), all.width()))
	if err != nil {
		return found, err
	}
	s.Shape, s.EvidenceRows = found.prior.shape, rivals[0].sample.size()
	top := rivals[0].evidence()
	for _, rival := range rivals {
		s.Shapes = append(s.Shapes, Evidence{rival.prior.shape, len(rival.clusters), rival.evidence() - top})
	}
	record := func(step partition) {
		s.Counts = append(s.Counts, Evidence{step.prior.shape, len(step.clusters), step.evidence() - top})
	}
	const beyond = 3
	record(rivals[0])
	if err := rivals[0].coarsen(ctx, func(step partition) bool { record(step); return true }); err != nil {
		return found, err
	}
	if err := rivals[0].refine(ctx, max(len(rivals[0].clusters), options.Clusters)+beyond, partition.divideOrHalve, record); err != nil {
		return found, err
	}
	slices.SortFunc(s.Counts, func(a, b Evidence) int { return a.Clusters - b.Clusters })
	if options.Clusters > 0 {
		return found.resize(ctx, options.Clusters)
	}
	return found, nil
}

// numbered orders the clusters by falling size, drops those without rows, and renumbers the rows.
func (c clusters) numbered(assignment Assignment) clusters {
	sizes := make([]int, len(c.Components)+1)
	for _, cluster := range assignment.Clusters {
		sizes[cluster]++
	}
	order := slices.DeleteFunc(indexes(len(c.Components)), func(k int) bool { return sizes[k+1] == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return sizes[b+1] - sizes[a+1] })
	numbers := make([]int, len(sizes))
	for place, k := range order {
		numbers[k+1] = place + 1
		c.Summary.Sizes = append(c.Summary.Sizes, sizes[k+1])
	}
	for row, cluster := range assignment.Clusters {
		assignment.Clusters[row] = numbers[cluster]
	}
	c.Components = pick(c.Components, order)
	return c
}
