//go:build race

package simulation

func init() { underRaceDetector = true }
