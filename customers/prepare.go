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
	source     shard.Source[[]history]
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

func prepare(ctx context.Context, log *events.Log, options Options) (*training, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	if log.Len() == 0 {
		return nil, errEmpty
	}
	until := dayOrEnd(options.Until, log)
	t := &training{options: options, location: log.Location}
	words, err := t.chooseWords(log, until)
	if err != nil {
		return nil, err
	}
	past := newExcerpt(log, -never, until, words.types(), 0)
	source := newLogSource(words, options.Merge, 1, past)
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
	t.source = withStatics(source, t.space, t.attributes)
	t.notes = slices.Concat(t.notes, past.silenceNotes(words), t.outlierNotes(), t.echoNotes())
	return t, nil
}

// dayOrEnd returns the start of a day, or by default of the day after the log's last event.
func dayOrEnd(date time.Time, log *events.Log) int64 {
	if date.IsZero() {
		return floorTo(wallClock(slices.Max(log.Times), log.Location), day) + day
	}
	return dayStart(date, log.Location)
}

func (t *training) echoNotes() (notes []string) {
	for kind, name := range t.space.Words.Responses {
		if seen := t.survey.Types[kind]; t.space.Scales[kind].Typical > 0 && 4*seen.Echoes > seen.Rows {
			notes = append(notes, fmt.Sprintf("%d of %d rows of %s follow another within minutes; if they are lines of one order, merge by day", seen.Echoes, seen.Rows, name))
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

// chooseWords sorts the event types that occur before a time into responses and stimuli.
func (t *training) chooseWords(log *events.Log, until int64) (vocabulary, error) {
	words, seen := vocabulary{Stimuli: t.options.Stimuli}, make([]bool, len(log.Kinds))
	all := newExcerpt(log, -never, until, nil, 0)
	for user := range log.Users {
		rows := all.rows(user)
		for _, kind := range log.KindOf[rows.From:rows.To] {
			seen[kind] = true
		}
	}
	for kind, name := range log.Kinds {
		if seen[kind] && !slices.Contains(words.Stimuli, name) {
			words.Responses = append(words.Responses, name)
		}
	}
	if count := len(words.types()); count > MaxEventTypes {
		return words, fmt.Errorf("the log has %d types of event (%s), and the limit is %d: "+
			"the event column should name kinds of action, such as purchase or email, not products", count, listed(words.types()), MaxEventTypes)
	}
	if err := t.checkStimuli(log, seen); err != nil {
		return words, err
	}
	if !slices.Contains(seen, true) {
		first := wallClock(slices.Min(log.Times), log.Location)
		return words, fmt.Errorf("the log has no events before %s: its first is on %s", dateText(until), dateText(first))
	}
	if words.Responses == nil {
		return words, fmt.Errorf("there are no responses before %s, only the stimuli %s: leave at least one type out of the stimuli",
			dateText(until), listed(words.Stimuli))
	}
	return words, nil
}

// checkStimuli tells a channel that was never used from a slip in its name.
func (t *training) checkStimuli(log *events.Log, seen []bool) error {
	anyKnown := slices.ContainsFunc(t.options.Stimuli, func(name string) bool { return slices.Contains(log.Kinds, name) })
	for _, name := range t.options.Stimuli {
		kind := slices.Index(log.Kinds, name)
		alike := slices.ContainsFunc(log.Kinds, func(other string) bool { return strings.EqualFold(other, name) })
		if kind < 0 && (alike || !anyKnown) {
			return fmt.Errorf("the log has no event %q to take as a stimulus: its events are %s", name, listed(log.Kinds))
		}
		if kind < 0 || !seen[kind] {
			t.notes = append(t.notes, fmt.Sprintf("%s was never used, so its effect is not estimable; the log's events are %s", name, listed(log.Kinds)))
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
