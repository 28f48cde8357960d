package kubelet

import "k8s.io/apimachinery/pkg/util/version"

// traits are the ways in which kubelets of the supported versions differ, with their default feature gates.
type traits struct {
	// replacesNativeSidecars is false up to 1.31, where a native sidecar gets a new image only once it exits.
	replacesNativeSidecars bool
	// explainsPullBackOff is true from 1.32, where the message of ImagePullBackOff includes the last error.
	explainsPullBackOff bool
	// reportsGeneration is true from 1.34, where a status has an observedGeneration.
	reportsGeneration bool
}

// traitsOf treats a version that it cannot parse as the newest.
func traitsOf(kubeletVersion string) traits {
	parsed, err := version.ParseGeneric(kubeletVersion)
	from := func(minor uint) bool { return err != nil || parsed.AtLeast(version.MajorMinor(1, minor)) }
	return traits{replacesNativeSidecars: from(32), explainsPullBackOff: from(32), reportsGeneration: from(34)}
}
