package customers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
)

// training is a log made ready for fitting.
type training struct {
	options    Options
	location   *time.Location
	source     shard.Set[[]history]
	sampled    shard.Slice[[]history]
	space      *space
	attributes *attributes
	survey     survey
	// Settings are fitted on the early period and judged on the late one.
	whole, early, late period
	notes              []string
}

// earlyShare of the responses lie in the early period.
const earlyShare = 0.75

var errEmpty = errors.New("the log has no events")

// partsOf refuses a log without events.
func partsOf(data events.Data) (*events.Parted, error) {
	if log := data.InParts(); log.Events > 0 {
		return log, nil
	}
	return nil, errEmpty
}

func prepare(ctx context.Context, data events.Data, options Options) (*training, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	log, err := partsOf(data)
	if err != nil {
		return nil, err
	}
	t := &training{options: options, location: log.Location}
	known, err := pastOf(ctx, log, wordsOf(log.Kinds, options.Stimuli), options.Until)
	if err != nil {
		return nil, err
	}
	if known.words, err = t.chooseWords(known); err != nil {
		return nil, err
	}
	words, until := known.words, known.To
	source, err := arrangement{words: words, merge: options.Merge, tick: 1}.histories(ctx, known.seen.kept, known.excerpt, excerpt{})
	if err != nil {
		return nil, err
	}
	if t.survey, err = takeSurvey(ctx, source, words); err != nil {
		return nil, err
	}
	if until-t.survey.FirstResponse > maxSpan {
		return nil, fmt.Errorf("the log runs from %s to %s, more than %d years: correct or remove the rows with placeholder dates",
			dateText(t.survey.FirstResponse), dateText(until), maxSpan/year)
	}
	if err := t.chooseSpace(words, until); err != nil {
		return nil, err
	}
	if t.space.Receipts != nil {
		if source, err = t.space.arrangement().histories(ctx, known.seen.kept, known.excerpt, excerpt{}); err != nil {
			return nil, err
		}
	}
	t.source = withStatics(source, t.space, t.attributes)
	t.notes = slices.Concat(t.notes, known.notes, t.outlierNotes(), t.receiptNotes())
	return t, nil
}

func (t *training) receiptNotes() (notes []string) {
	for kind, joined := range t.space.Receipts {
		if seen := t.survey.Types[kind]; joined {
			notes = append(notes, fmt.Sprintf("%d of %d rows of %s follow another within minutes, and are taken for lines of one order; "+
				"each still counts, unless you merge by day", seen.Echoes, seen.Rows, t.space.Words.Responses[kind]))
		}
	}
	return notes
}

func (t *training) outlierNotes() (notes []string) {
	for kind, name := range t.space.Words.types() {
		scale, seen := t.space.Scales[kind], t.survey.Types[kind]
		for sign, sizes := range [][]float64{seen.Positive.Largest, seen.Negative.Largest} {
			limit, beyond := []float64{scale.Highest, -scale.Lowest}[sign], 0
			for beyond < len(sizes) && sizes[beyond] > limit {
				beyond++
			}
			if minus := []string{"", "-"}[sign]; beyond > 0 {
				notes = append(notes, fmt.Sprintf("amounts of %s that dwarf the rest count as %s%.2f: there are %d, and the largest is %s%.2f",
					name, minus, limit, beyond, minus, sizes[0]))
			}
		}
	}
	return notes
}

// wordsOf takes all kinds of event but the stimuli for responses.
func wordsOf(kinds, stimuli []string) vocabulary {
	return vocabulary{slices.DeleteFunc(slices.Clone(kinds), func(name string) bool { return slices.Contains(stimuli, name) }), stimuli}
}

// chooseWords leaves out the responses that the past has none of.
func (t *training) chooseWords(known past) (vocabulary, error) {
	var seen []string
	for kind, name := range known.words.types() {
		if known.seen.byType[kind] > 0 {
			seen = append(seen, name)
		}
	}
	log, until, words := known.log, known.To, wordsOf(seen, t.options.Stimuli)
	if count := len(words.types()); count > MaxEventTypes {
		return words, fmt.Errorf("the log has %d types of event (%s), and the limit is %d: "+
			"the event column should name kinds of action, such as purchase or email, not products", count, listed(words.types()), MaxEventTypes)
	}
	if err := t.checkStimuli(log.Kinds, seen); err != nil {
		return words, err
	}
	if seen == nil {
		first := wallClock(log.First, log.Location)
		return words, fmt.Errorf("the log has no events before %s: its first is on %s", dateText(until), dateText(first))
	}
	if len(words.Responses) == 0 {
		return words, fmt.Errorf("there are no responses before %s, only the stimuli %s: leave at least one type out of the stimuli",
			dateText(until), listed(words.Stimuli))
	}
	return words, nil
}

// checkStimuli tells a channel that was never used from a slip in its name.
func (t *training) checkStimuli(kinds, seen []string) error {
	anyKnown := slices.ContainsFunc(t.options.Stimuli, func(name string) bool { return slices.Contains(kinds, name) })
	for _, name := range t.options.Stimuli {
		kind := slices.Index(kinds, name)
		alike := slices.ContainsFunc(kinds, func(other string) bool { return strings.EqualFold(other, name) })
		if kind < 0 && (alike || !anyKnown) {
			return fmt.Errorf("the log has no event %q to take as a stimulus: its events are %s", name, listed(kinds))
		}
		if !slices.Contains(seen, name) {
			t.notes = append(t.notes, fmt.Sprintf("%s was never used, so its effect is not estimable; the log's events are %s", name, listed(kinds)))
		}
	}
	return nil
}

func listed(names []string) string {
	const most = 12
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", ..."
	}
	return strings.Join(names, ", ")
}

func (t *training) chooseSpace(words vocabulary, until int64) (err error) {
	tick := t.survey.Resolution
	t.space = &space{
		Words: words, Scales: t.survey.amountScales(), Tick: tick, Opening: t.survey.FirstResponse + tick,
		Mapping: t.options.Mapping, Merge: t.options.Merge, Synergy: t.options.Synergy && len(words.Stimuli) > 1,
		Singles:  t.survey.singles(len(words.Responses)),
		Receipts: t.survey.receipts(len(words.Responses)), BurstLimits: t.survey.burstLimits(len(words.Responses)),
	}
	const strayShare = 0.005
	span := until - t.survey.timeBy(strayShare)
	if t.space.Windows = chooseWindows(span, tick); len(t.options.Windows) > 0 {
		if t.space.Windows, err = givenWindows(t.options.Windows, tick); err != nil {
			return err
		}
	}
	cut := t.survey.timeBy(earlyShare)
	if span > week || t.options.Model == Full {
		cut = floorTo(cut, day)
	}
	t.whole = period{t.space.Opening, until}
	cut = min(max(cut, t.whole.From), until)
	t.early, t.late = period{t.whole.From, cut}, period{cut, until}
	if t.options.Model == Full {
		if t.attributes, err = encodeAttributes(t.options.Attributes); err != nil {
			return err
		}
		t.space.Statics, t.space.Episodes = staticNames(t.attributes), true
	}
	if columns := len(t.space.columns()); columns > mostColumns {
		return fmt.Errorf("the model would have %d features, and the limit is %d: use fewer event types, windows or attributes, or no synergy",
			columns, mostColumns)
	}
	return nil
}
