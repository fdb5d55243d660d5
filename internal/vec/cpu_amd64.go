//go:build amd64 && !noasm

package vec

import "golang.org/x/sys/cpu"

func bestSet() kernelSet {
	switch x86 := cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return setGo
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return setAVX512
	default:
		return setAVX2
	}
}
