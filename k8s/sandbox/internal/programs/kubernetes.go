package programs

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// kubernetesReleases has one release of each minor version that the sandbox runs, oldest first.
var kubernetesReleases = []string{"1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3"}

var newestKubernetes = kubernetesReleases[len(kubernetesReleases)-1]

// KubernetesReleases returns the releases that FindKubernetes knows, oldest first.
func KubernetesReleases() []string { return slices.Clone(kubernetesReleases) }

// KubernetesRelease returns the known release for a version such as "1.30", "v1.30" or "1.30.3".
func KubernetesRelease(version string) (string, error) {
	for _, release := range kubernetesReleases {
		minor := release[:strings.LastIndex(release, ".")]
		if asked := strings.TrimPrefix(version, "v"); asked == minor || asked == release {
			return release, nil
		}
	}
	return "", fmt.Errorf("the sandbox has no Kubernetes %q; choose from %s, with or without the last number",
		version, strings.Join(kubernetesReleases, ", "))
}

// FindKubernetes is Find for kube-apiserver, kube-controller-manager or kubectl of one version.
// It does not look on PATH, where the program may be of any version. With no version it is Find.
func FindKubernetes(ctx context.Context, name, version string, log io.Writer) (string, error) {
	return newFinder(log).findKubernetes(ctx, name, version)
}

func (f *finder) findKubernetes(ctx context.Context, name, version string) (string, error) {
	if version == "" {
		return f.find(ctx, name)
	}
	release, err := KubernetesRelease(version)
	if err != nil {
		return "", err
	}
	p := kubernetes(name, release)
	if path := f.cached(name, p); path != "" {
		return path, nil
	}
	path, err := f.install(ctx, name, p)
	if err != nil {
		return "", fmt.Errorf("%s %s could not be installed, "+
			"and one on PATH is not used when a version is asked for.\nWhat was tried:\n%w", name, release, err)
	}
	return path, nil
}

func kubernetes(name, version string) program {
	conda := "kubernetes-server"
	if name == "kubectl" {
		conda = "kubernetes-client"
	}
	return program{
		commands: []string{name},
		conda:    conda + "=" + version,
		release:  func(f *finder, name string) release { return kubernetesRelease(f, name, version) },
		byHand:   name + " 1.30 or later (https://kubernetes.io/releases/download/)",
	}
}
