// Package browser tests the reports and the server's front page in headless Chromium, if
// HABITCAST_SLOW_TESTS is set. It is a module of its own, so that nothing else needs the driver.
package browser
