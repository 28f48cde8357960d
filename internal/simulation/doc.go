// Package simulation checks Tidegate's promises in seeded random histories. It has only tests.
//
// The drivers and the rules of k8s/plan are the real ones, and work on real Kubernetes objects. All that is around them
// is a model: kube-apiserver, Kubernetes' controllers, the kubelet, and the order in which Tidegate's own controllers
// read and write. So a history shows that the rules are safe under these models. That Kubernetes behaves like the
// models is for the journeys in test/ to show.
package simulation
