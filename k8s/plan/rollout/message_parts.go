package rollout

import (
	"strings"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// wellKnownCauses maps Kubernetes' words to the causes that views publish. The more telling ones come first.
var wellKnownCauses = []struct{ word, cause string }{
	{"ImagePullBackOff", "ImagePullBackOff"},
	{"ErrImagePull", "ImagePullBackOff"},
	{"InvalidImageName", "ImagePullBackOff"},
	{"CrashLoopBackOff", "CrashLoopBackOff"},
	{"OOMKilled", "OOMKilled"},
	{"Unschedulable", "Unschedulable"},
	{"exceeded quota", "QuotaExceeded"},
	{"CreateContainerConfigError", "CreateContainerConfigError"},
	{causeNotReady, causeNotReady},
}

// MainCause returns the most telling well-known cause that a status names, or "".
//
// It reads the message, which is the only record of a failure once a rollback has removed the failing pods.
func MainCause(status *v1alpha1.RolloutStatus) string {
	for _, known := range wellKnownCauses {
		if strings.Contains(status.Message, known.word) {
			return known.cause
		}
	}
	return ""
}

// Remarks returns the sentences that describe has added to the summary of a live rollout: what is in the way, and
// which pods are left out. The status must come from Preview.
func Remarks(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) string {
	if status.Phase.Ended() {
		return ""
	}
	_, _, summary := summarise(spec, status)
	return strings.TrimSpace(strings.TrimPrefix(status.Message, summary))
}
