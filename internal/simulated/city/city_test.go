package city

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/habitcast/habitcast/roads/network"
)

func simulate(t *testing.T, options Options) (*network.Network, []Drive) {
	t.Helper()
	net, err := Streets(12, 1)
	if err != nil {
		t.Fatal(err)
	}
	drives, err := Drives(t.Context(), net, options)
	if err != nil {
		t.Fatal(err)
	}
	return net, drives
}

func TestEveryRoadIsReachableBothWays(t *testing.T) {
	for blocks := 1; blocks < 13; blocks++ {
		net, err := Streets(blocks, 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, neighbours := range []func(network.State) []network.State{net.Next, net.Previous} {
			reached := []network.State{0}
			for i := 0; i < len(reached); i++ {
				for _, state := range neighbours(reached[i]) {
					if !slices.Contains(reached, state) {
						reached = append(reached, state)
					}
				}
			}
			if len(reached) != net.States() {
				t.Errorf("%d blocks: reached %d of %d roads", blocks, len(reached), net.States())
			}
		}
	}
}

func TestDrivesAreConnectedAndSlowerInTheRush(t *testing.T) {
	for _, wander := range []bool{false, true} {
		net, drives := simulate(t, Options{Trips: 400, Metres: 1000, Wander: wander})
		var took, free [2]float64
		for _, drive := range drives {
			for i, now := range drive.Traversals {
				if i > 0 && !net.Meet(drive.Traversals[i-1].Link, now.Link) {
					t.Fatalf("%s is broken at %d", drive.ID, i)
				}
				busy := int(math.Round(min(Rush(time.UnixMicro(now.Time).UTC()), 1)))
				took[busy], free[busy] = took[busy]+now.Seconds, free[busy]+net.FreeFlowSeconds(now.Link)
			}
		}
		if calm, busy := took[0]/free[0], took[1]/free[1]; !(calm > 1 && busy > 1.2*calm) {
			t.Errorf("drives take %.2f times free flow when calm, and %.2f when busy", calm, busy)
		}
	}
}

func TestFixesHaveTheStatedNoise(t *testing.T) {
	net, drives := simulate(t, Options{Trips: 20})
	exact, noisy := Receiver{Every: time.Second}.Record(net, drives), Receiver{Every: time.Second, Noise: 10}.Record(net, drives)
	squares := 0.0
	for i, trace := range exact.Traces {
		for j, fix := range trace.Fixes {
			squares += math.Pow(fix.Distance(noisy.Traces[i].Fixes[j].Point), 2)
		}
	}
	if noise := math.Sqrt(squares / 2 / float64(exact.Fixes())); math.Abs(noise-10) > 0.3 {
		t.Errorf("got %v", noise)
	}
}

func TestF1CountsEachLinkOnce(t *testing.T) {
	net, err := network.New(network.Spec{IDs: []string{"a", "b", "c"}, Lengths: []float64{10, 20, 40}})
	if err != nil {
		t.Fatal(err)
	}
	var overlap Overlap
	overlap.Add(net, []network.Link{0, 1, 0}, []network.Link{1, 1, 2})
	if got, want := overlap.F1(), 2*20.0/(30+60); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
