// Package simulation is empty. The seeded simulation is in internal/simulation, where it can run the drivers.
package simulation
