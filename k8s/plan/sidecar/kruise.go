package sidecar

import (
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kruise"
)

// KruiseHash is the annotation in which OpenKruise keeps the hash of a set.
const KruiseHash = kruise.AnnotationHash

// KruiseRecords returns the sidecars that OpenKruise has injected into a pod as records, by the name of their set.
func KruiseRecords(pod *corev1.Pod) map[string]Record {
	records := map[string]Record{}
	for name, entry := range kruise.Entries(pod) {
		record := Record{
			SidecarSetName:     entry.SidecarSetName,
			Hash:               entry.Hash,
			SidecarList:        entry.SidecarList,
			ControllerRevision: entry.ControllerRevision,
			UpdateTimestamp:    entry.UpdateTimestamp,
			State:              State(entry.State),
		}
		record.dropImpossibleTime()
		records[name] = record
	}
	return records
}
