package admitted

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	rememberedAnswers = 4096
	// answerLife bounds how long a change of the cluster's webhooks goes unnoticed.
	answerLife  = time.Minute
	failureLife = 10 * time.Second
)

// Sidecars tells which images a new pod's sidecars would get. The pods of one owner share one dry run for
// each set of images. It is safe for concurrent use.
type Sidecars struct {
	kube    client.Client
	answers *cache.LRUExpireCache
	asking  singleflight.Group
}

// answer is the outcome of a dry run: the admitted images by container name, or why there are none.
type answer struct {
	images map[string]string
	err    error
}

// NewSidecars returns a Sidecars that asks through kube, which must have no cache.
func NewSidecars(kube client.Client) *Sidecars {
	return &Sidecars{kube: kube, answers: cache.NewLRUExpireCache(rememberedAnswers)}
}

// Images returns the images to write into a running pod, so that its sidecars get what those of a new pod
// would. Wanted holds the sidecar set's new images by container name, and previous those of the revision that
// the pod has now, or nil if that is not known. The pod may be a trimmed one from a cache. Containers that it
// lacks are left out of the result.
//
// If the dry run fails, as under a full quota, the result is inferred from what admission did to the pod's
// present images. If those do not tell, Images returns the dry run's error, and the pod should be left alone.
// The error is NotFound if the pod is gone.
func (s *Sidecars) Images(
	ctx context.Context, pod *corev1.Pod, previous, wanted map[string]string,
) (map[string]string, error) {
	asked := s.answerFor(ctx, pod, wanted)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	images := map[string]string{}
	for name, running := range Images(pod) {
		if wanted[name] == "" {
			continue
		}
		image, known := asked.images[name]
		if !known {
			image, known = inferImage(previous[name], running, wanted[name])
		}
		switch {
		case known:
			images[name] = image
		case asked.err != nil:
			return nil, fmt.Errorf("asking which image a new pod would get for %s: %w", name, asked.err)
		default:
			return nil, fmt.Errorf("a new pod would have no container %s", name)
		}
	}
	return images, nil
}

func (s *Sidecars) answerFor(ctx context.Context, pod *corev1.Pod, wanted map[string]string) answer {
	// Pods without an owner are taken to be alike if their labels are. fmt prints a map in order of key.
	group := fmt.Sprint(pod.Labels)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		group = string(owner.UID)
	}
	key := fmt.Sprint(pod.Namespace, " ", group, " ", wanted)

	result, _, _ := s.asking.Do(key, func() (any, error) { // The error is part of the answer.
		if known, ok := s.answers.Get(key); ok {
			return known, nil
		}
		images, err := s.ask(ctx, pod, wanted)
		fresh := answer{images: images, err: err}
		switch {
		case err == nil:
			s.answers.Add(key, fresh, answerLife)
		case !apierrors.IsNotFound(err) && ctx.Err() == nil:
			s.answers.Add(key, fresh, failureLife)
		}
		return fresh, nil
	})
	return result.(answer)
}

func (s *Sidecars) ask(ctx context.Context, pod *corev1.Pod, wanted map[string]string) (map[string]string, error) {
	var whole corev1.Pod
	err := s.kube.Get(ctx, client.ObjectKeyFromObject(pod), &whole)
	if err != nil {
		return nil, err
	}

	trial := copyAsNew(&whole)
	requestTrial(trial, wanted)
	result, err := dryRun(ctx, s.kube, trial)
	if err != nil {
		return nil, err
	}
	if _, unanswered := result.Annotations[annotationTrialImages]; !unanswered {
		return Images(result), nil
	}

	// Tidegate's webhook was not called, so the images are sent as if they were the pod's own.
	trial = copyAsNew(&whole)
	setImages(trial, wanted)
	result, err = dryRun(ctx, s.kube, trial)
	if err != nil {
		return nil, err
	}
	return Images(result), nil
}

// copyAsNew returns a copy of a stored pod that can be created beside it.
func copyAsNew(stored *corev1.Pod) *corev1.Pod {
	from := stored.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       from.Namespace,
			GenerateName:    from.GenerateName,
			Labels:          from.Labels,
			Annotations:     from.Annotations,
			OwnerReferences: from.OwnerReferences,
		},
		Spec: from.Spec,
	}
	if pod.GenerateName == "" {
		pod.GenerateName = strings.TrimRight(from.Name[:min(len(from.Name), 50)], ".-") + "-"
	}
	for i := range pod.OwnerReferences {
		// Where owner references are enforced, this flag takes a right on the owner.
		pod.OwnerReferences[i].BlockOwnerDeletion = nil
	}
	pod.Spec.NodeName = ""
	pod.Spec.EphemeralContainers = nil
	// Admission fills these in, and refuses values that no longer match the pod's classes.
	pod.Spec.Priority = nil
	pod.Spec.PreemptionPolicy = nil
	pod.Spec.Overhead = nil
	return pod
}

func setImages(pod *corev1.Pod, images map[string]string) {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if image := images[containers[i].Name]; image != "" {
				containers[i].Image = image
			}
		}
	}
}
