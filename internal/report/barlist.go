package report

import (
	"slices"
)

// BarList compares named things, one to a line: the name, a bar from zero, and the value in words.
// An item with an interval is drawn as a dot on that interval instead of a bar.
type BarList struct {
	Title   string
	Caption string
	Axis    Axis // always reaches zero; its ticks are shown if it has a Label
	Items   []Item
}

// Item is one line of a [BarList].
type Item struct {
	Name      string
	Value     float64
	Low, High float64 // an interval, if Low < High
	Text      string  // the value as written; by default a [Number] or [Percent]
	Color     Color
}

type listView struct {
	Label string
	Ticks []tickView
	Zero  string
	Items []itemView
}

type itemView struct {
	Name, Text string
	Color      Color
	From, To   string // the ends of the bar or interval; empty if there is none
	Dot        string
}

func (l BarList) draw(colors *palette) drawing {
	var values []float64
	for _, item := range l.Items {
		values = append(values, item.Value, item.Low, item.High)
	}
	l.Axis.Log, l.Axis.Include = false, append(slices.Clone(l.Axis.Include), 0)
	axis := l.Axis.fit(dotMargin, values)
	list := &listView{Label: l.Axis.Label, Ticks: axis.tickViews(fromLeft), Zero: fromLeft(axis.place(0))}
	for i := range list.Ticks {
		list.Ticks[i].Spare = len(list.Ticks) > 4 && (i-zeroIndex(list.Ticks))%2 != 0
	}
	for _, item := range l.Items {
		item.Color = colors.pick(item.Color, "")
		list.Items = append(list.Items, item.layOut(axis))
	}
	return drawing{Title: l.Title, Caption: l.Caption, List: list}
}

func zeroIndex(ticks []tickView) int {
	return slices.IndexFunc(ticks, func(tick tickView) bool { return tick.Zero })
}

func (item Item) layOut(axis scale) itemView {
	view := itemView{Name: item.Name, Text: item.Text, Color: item.Color}
	if view.Text == "" {
		if view.Text = Number(item.Value); axis.Unit == Percents {
			view.Text = Percent(item.Value)
		}
	}
	value, low, high := axis.place(item.Value), axis.place(item.Low), axis.place(item.High)
	switch {
	case !finite(value):
	case low < high:
		view.From, view.To, view.Dot = fromLeft(low), fromLeft(high), fromLeft(value)
	default:
		view.From, view.To = fromLeft(axis.place(0)), fromLeft(value)
	}
	return view
}
