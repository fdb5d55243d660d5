// Package vec holds the float64 vector kernels that the solvers spend their time in.
//
// Each kernel has an AVX-512 and an AVX2 version, and a plain Go twin for all other processors. The
// best set is chosen at start-up. The environment variable HABITCAST_KERNELS (avx512, avx2 or go)
// lowers the choice, and the build tag noasm leaves the assembly out. The sets round differently,
// but within a set the same input always gives the same bits.
//
// The assembly is written by the program in gen: run "go generate ./internal/vec" after changing it.
package vec

//go:generate go run -C gen .

import (
	"os"
	"slices"
)

type kernelSet int

const (
	setGo kernelSet = iota
	setAVX2
	setAVX512
)

var setNames = []string{setGo: "go", setAVX2: "avx2", setAVX512: "avx512"}

var active = lowerTo(os.Getenv("HABITCAST_KERNELS"), bestSet())

// lowerTo returns the named set, unless the name is unknown or the set is beyond the best one.
func lowerTo(name string, best kernelSet) kernelSet {
	if wanted := slices.Index(setNames, name); wanted >= 0 {
		return min(kernelSet(wanted), best)
	}
	return best
}

// Kernels names the set of kernels in use: avx512, avx2 or go.
func Kernels() string { return setNames[active] }

// Supported names the sets that this processor can run, from plain Go to the fastest.
func Supported() []string { return slices.Clone(setNames[:bestSet()+1]) }

// Use turns to the named set, and reports whether it is supported. No kernel may be running.
func Use(name string) bool {
	active = lowerTo(name, bestSet())
	return Kernels() == name
}
