package customers

import (
	"context"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// Population is all the customers of a log on one day of a campaign. Unlike a Panel, it may be larger than memory.
type Population struct {
	*frame
	// Size counts the customers.
	Size int
	// Panels hold them in order of their ids.
	Panels shard.Set[*Panel]
}

func init() {
	shard.Register(headcountPass{})
	shard.Register(panelPass{})
	shard.Register(drawPass{})
}

// Population returns the customers of a log at the start of a day of a campaign, counted from 0. If
// the log ends earlier, the days between are taken to be unseen rather than silent.
func (m *Model) Population(ctx context.Context, data events.Data, onDay int, campaign Campaign) (*Population, error) {
	log := data.InParts()
	f, err := m.newFrame(campaign, log.Location)
	if err != nil {
		return nil, err
	}
	now := f.timeOf(onDay)
	v, err := m.viewUpTo(ctx, log, now, max(now+day, f.timeOf(campaign.Periods*campaign.Days)))
	if err != nil {
		return nil, err
	}
	f.first, f.known, f.notes, f.past = v.during.From, v.during.From, v.notes, m.cohortPass(v.during.From)
	f.lately = v.lately
	if f.outline, err = m.outline(ctx, shard.Map(v.source, f.past), v.during, contactPlan{Given: true, Until: never}, campaign.Seed); err != nil {
		return nil, err
	}
	p := &Population{frame: f, Panels: shard.Map(v.source, panelPass{f, now})}
	return p, shard.Fold(ctx, v.source, headcountPass{}, func(h headcount) { p.Size, f.first = p.Size+h.customers, min(f.first, h.first) })
}

// Panel returns the whole of a [Model.Population] in memory.
func (m *Model) Panel(ctx context.Context, data events.Data, onDay int, campaign Campaign) (*Panel, error) {
	p, err := m.Population(ctx, data, onDay, campaign)
	if err != nil {
		return nil, err
	}
	return p.Draw(ctx, p.Size)
}

// Draw returns about so many customers, or all if there are no more, chosen by a hash of their ids.
func (p *Population) Draw(ctx context.Context, customers int) (*Panel, error) {
	drawn, task := &Panel{frame: p.frame}, progress.Start(ctx, "judging customers", p.Panels.Len())
	return drawn, shard.Fold(ctx, p.Panels, drawPass{float64(customers) / float64(p.Size)}, func(part *Panel) {
		drawn.now, drawn.members = part.now, append(drawn.members, part.members...)
		task.Advance(1)
	})
}

type headcount struct {
	customers int
	first     int64
}

type headcountPass struct{}

// Run implements shard.Pass.
func (headcountPass) Run(_ context.Context, histories []history) (headcount, error) {
	count := headcount{len(histories), math.MaxInt64}
	for _, h := range histories {
		count.first = min(count.first, h.Records[0].Time)
	}
	return count, nil
}

type panelPass struct {
	frame *frame
	now   int64
}

// Run implements shard.Pass.
func (p panelPass) Run(_ context.Context, histories []history) (*Panel, error) {
	panel := &Panel{frame: p.frame, now: p.now, members: make([]panelist, len(histories)), unjudged: true}
	for i, h := range histories {
		panel.members[i].history = h
	}
	return panel, nil
}

type drawPass struct{ share float64 }

// Run implements shard.Pass. The panel that it returns has no frame.
func (d drawPass) Run(ctx context.Context, p *Panel) (*Panel, error) {
	p.members = slices.DeleteFunc(p.members, func(m panelist) bool {
		hash := fnv.New64a()
		hash.Write([]byte(m.User))
		return float64(rand.NewPCG(hash.Sum64(), 0).Uint64()>>11)/(1<<53) >= d.share
	})
	for i := range p.members { // Otherwise each would keep its whole shard in memory.
		m := &p.members[i]
		m.User, m.Records, m.Statics = strings.Clone(m.User), slices.Clone(m.Records), slices.Clone(m.Statics)
	}
	return &Panel{now: p.now, members: p.members}, p.judge(ctx)
}

// judge works out the members' traits, which passes that only read histories can do without.
func (p *Panel) judge(ctx context.Context) error {
	if !p.unjudged {
		return nil
	}
	histories := make([]history, len(p.members))
	for i, m := range p.members {
		histories[i] = m.history
	}
	c, err := p.past.Run(ctx, histories)
	if err != nil {
		return err
	}
	next := 0
	p.unjudged = false
	return c.eachCustomer(p.outline.Responses, func(_ history, traits []traits) error {
		p.members[next].traits, next = cloneTraits(traits), next+1
		return ctx.Err()
	})
}
