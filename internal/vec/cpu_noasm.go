//go:build !(amd64 && !noasm)

package vec

func bestSet() kernelSet { return setGo }
