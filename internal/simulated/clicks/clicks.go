// Package clicks simulates users who mix a few Markov chains, for tests and the demo.
package clicks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

// Population is a simplicial mixture of chains.
type Population struct {
	Symbols []string
	// Bases has the weight of each transition, by basis, symbol and next symbol.
	Bases [][][]float64
	// Alpha is the parameter of the Dirichlet distribution of proportions.
	Alpha []float64
	// Back is the chance that a step returns to the symbol before, which no first-order chain can say.
	Back float64
}

// Random returns a population whose chains have a few likely steps from each symbol.
func Random(symbols, bases int, alpha float64, seed uint64) Population {
	p := Population{Bases: make([][][]float64, bases), Alpha: slices.Repeat([]float64{alpha}, bases)}
	rows := distmv.NewDirichlet(slices.Repeat([]float64{0.15}, symbols), rand.NewPCG(seed, 0))
	for i := range symbols {
		p.Symbols = append(p.Symbols, fmt.Sprintf("s%03d", i))
		for k := range p.Bases {
			p.Bases[k] = append(p.Bases[k], rows.Rand(nil))
		}
	}
	return p
}

// Memoryless returns the population in which each basis uses its first row after every symbol.
func (p Population) Memoryless() Population {
	p.Bases = slices.Clone(p.Bases)
	for k, basis := range p.Bases {
		p.Bases[k] = slices.Repeat(basis[:1], len(basis))
	}
	return p
}

// Shop returns visitors of a web shop, who browse, search, buy and seek help.
func Shop() Population {
	p := Population{
		Symbols: strings.Fields("home category product reviews search results cart checkout account orders help"),
		Alpha:   []float64{0.5, 0.35, 0.25, 0.15}, Back: 0.1,
	}
	// Each basis has a route that it follows, and a page that it heads for from off the route.
	for _, route := range []string{
		"home category product reviews category product category", "search results product search results search",
		"product cart checkout home product", "account orders help orders account",
	} {
		pages, basis := strings.Fields(route), make([][]float64, len(p.Symbols))
		for i, symbol := range p.Symbols {
			if basis[i] = slices.Repeat([]float64{0.015}, len(p.Symbols)); !slices.Contains(pages, symbol) {
				basis[i][slices.Index(p.Symbols, pages[0])]++
			}
		}
		for i, page := range pages[1:] {
			basis[slices.Index(p.Symbols, pages[i])][slices.Index(p.Symbols, page)]++
		}
		p.Bases = append(p.Bases, basis)
	}
	return p
}

// Draw returns the sequences of new users, with 1 to twice meanSteps transitions each, and their proportions.
func (p Population) Draw(users, meanSteps int, seed uint64) (sequences [][]string, proportions [][]float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	steps := make([][]distuv.Categorical, len(p.Bases))
	for k, basis := range p.Bases {
		for _, row := range basis {
			steps[k] = append(steps[k], distuv.NewCategorical(row, random))
		}
	}
	population := distmv.NewDirichlet(p.Alpha, random)
	for range users {
		own, at := population.Rand(nil), random.IntN(len(p.Symbols))
		basis, before, sequence := distuv.NewCategorical(own, random), at, []string{p.Symbols[at]}
		for range 1 + random.IntN(2*meanSteps) {
			if len(sequence) > 1 && random.Float64() < p.Back {
				at, before = before, at
			} else {
				at, before = int(steps[int(basis.Rand())][at].Rand()), at
			}
			sequence = append(sequence, p.Symbols[at])
		}
		sequences, proportions = append(sequences, sequence), append(proportions, own)
	}
	return sequences, proportions
}
