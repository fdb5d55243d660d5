// Package roads learns a travel-time distribution for every link of a road network and every time
// of the week, and from those the arrival times of whole trips and routes that weigh risk.
//
// [Fit] takes [Samples], such as those that package match finds in GPS traces. Its [Model] never
// changes and is safe for concurrent use.
//
// Inside the package a link's time is held as a pace: its seconds divided by those that the same
// metres take at the speed limit (the relative travel time of Takahashi 2014, chapter 4).
package roads
