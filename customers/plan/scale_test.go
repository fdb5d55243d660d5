package plan

import (
	"context"
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard/shardtest"
	"github.com/habitcast/habitcast/table"
)

func TestTheSamePlanInMemoryFromDiskAndOnACrew(t *testing.T) {
	t.Parallel()
	s, path := sharedShop(), filepath.Join(t.TempDir(), "events.csv")
	if err := s.log.Table().WriteFile(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	open := func(ctx context.Context) (*events.Parted, error) {
		return events.Open(ctx, []events.Source{{Path: path}}, table.Options{})
	}
	scenario := scenarioOf(strings.Replace(basics, "4", "2", 1) + "segments: [{name: gold, spend: {min: 80%}}]\nbudgets: [{max: 90%}]\ncontrol: 10%")
	results := func(ctx context.Context, log *events.Parted) []any {
		p := must(makeWith(ctx, s.causes, log, scenario, Options{}))
		return []any{p.stored, must(p.Assign(ctx, log, AssignOptions{})), must(p.Control(log))}
	}
	want, disk := results(t.Context(), must(open(t.Context()))), shardtest.OnDisk(t)
	if !reflect.DeepEqual(results(disk, must(open(disk))), want) {
		t.Error("the results from disk differ")
	}
	if !reflect.DeepEqual(results(shardtest.OnCrew(t, open)), want) {
		t.Error("the crew's results differ")
	}
}

func TestADrawIsAFairShareOfThePopulation(t *testing.T) {
	t.Parallel()
	s := sharedShop()
	r := newRules(scenarioOf(basics), dayAfter(s.log.InParts()), 0)
	everyone := must(r.population(t.Context(), s.model, s.log.InParts(), 0))
	whole, half := must(everyone.Draw(t.Context(), everyone.Size)), must(everyone.Draw(t.Context(), everyone.Size/2))
	if whole.Len() != len(s.log.Users) || math.Abs(float64(2*half.Len()-whole.Len())) > 3*math.Sqrt(float64(whole.Len())) {
		t.Fatalf("of %d customers, %d are in the whole and %d in the half", len(s.log.Users), whole.Len(), half.Len())
	}
	worth, customer := must(whole.Worth(t.Context(), 4, true)), 0
	for drawn, w := range must(half.Worth(t.Context(), 4, true)) {
		for whole.User(customer) != half.User(drawn) {
			customer++
		}
		if math.Abs(w.Base-worth[customer].Base) > 1e-6*w.Base {
			t.Fatalf("%s is worth %v in the half, and %v in the whole", half.User(drawn), w.Base, worth[customer].Base)
		}
	}
}
