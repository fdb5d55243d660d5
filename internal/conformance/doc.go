// Package conformance holds the tests that every kind of model must pass, and the model files of
// each release, which every later version must open. The data in testdata is simulated.
package conformance
