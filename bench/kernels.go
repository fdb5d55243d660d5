package main

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/habitcast/habitcast/internal/vec"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// kernelsSuite times the kernels on one thread, beside what a Go program would otherwise call.
func kernelsSuite(context.Context, *bench) error {
	const length, rows, columns, tall = 2048, 128, 144, 250_000
	x, y := uniformValues(length), make([]float64, length)
	block, large := vec.View(rows, columns, uniformValues(rows*columns)), vec.View(tall, columns, uniformValues(tall*columns))
	gram, products := vec.NewMatrix(columns, columns), make([]float64, tall)
	each := func(f func(float64) float64) func() {
		return func() {
			for i, v := range x {
				y[i] = f(v)
			}
		}
	}
	general := func(m vec.Matrix) blas64.General {
		return blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data}
	}
	symmetric := blas64.Symmetric{Uplo: blas.Lower, N: columns, Stride: columns, Data: gram.Data}
	vector := func(values []float64) blas64.Vector { return blas64.Vector{N: len(values), Inc: 1, Data: values} }

	table := newResults("Vector kernels, one thread", "kernel", "unit", "ours", "peer", "peer's", "ratio")
	compare := func(name, unit string, amount float64, ours func(), peer string, theirs func()) {
		ourRate, theirRate := amount*callsPerSecond(ours)/1e9, amount*callsPerSecond(theirs)/1e9
		table.row(name, unit, ourRate, peer, theirRate, ourRate/theirRate)
	}
	compare("Exp", "values/ns", length, func() { vec.Exp(y, x) }, "math.Exp", each(math.Exp))
	compare("Log", "values/ns", length, func() { vec.Log(y, x) }, "math.Log", each(math.Log))
	compare("Dot", "GFLOP/s", 2*length, func() { vec.Dot(x, y) }, "gonum Dot", func() { floats.Dot(x, y) })
	compare("AddGram, 128 × 144", "GFLOP/s", rows*columns*(columns+1), func() { vec.AddGram(gram, block, x) },
		"gonum Syrk", func() { blas64.Syrk(blas.Trans, 1, general(block), 1, symmetric) })
	compare("MatVec, 250,000 × 144", "GB/s", 8*tall*columns, func() { vec.MatVec(products, large, x) },
		"gonum Gemv", func() { blas64.Gemv(blas.NoTrans, 1, general(large), vector(x[:columns]), 0, vector(products)) })
	compare("AddMatTVec, 250,000 × 144", "GB/s", 8*tall*columns, func() { vec.AddMatTVec(y, large, products) },
		"gonum Gemv", func() { blas64.Gemv(blas.Trans, 1, general(large), vector(products), 1, vector(y[:columns])) })
	return table.print()
}

func uniformValues(count int) []float64 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, count)
	for i := range values {
		values[i] = random.Float64()
	}
	return values
}

func callsPerSecond(work func()) float64 {
	for calls := 1; ; calls *= 2 {
		start := time.Now()
		for range calls {
			work()
		}
		if seconds := time.Since(start).Seconds(); seconds > 0.1 {
			return float64(calls) / seconds
		}
	}
}
