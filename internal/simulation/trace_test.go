package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

var traceFlag = flag.Bool("writes", false, "print every write; use it with -seed")

// trace prints an object that has just been stored or removed.
func (s *store) trace(event string, object client.Object) {
	if *traceFlag {
		fmt.Printf("%s %s %s: %s\n", s.now.UTC().Format("15:04:05"), event, object.GetName(), summary(object))
	}
}

func summary(object client.Object) string {
	hold := object.GetAnnotations()[v1alpha1.AnnotationHold]
	switch o := object.(type) {
	case *appsv1.Deployment:
		rolling := o.Spec.Strategy.RollingUpdate
		return fmt.Sprintf("%d of %s, hold=%s paused=%t minReady=%d surge=%s unavailable=%s, observed %d of %d",
			*o.Spec.Replicas, revisionOf(&o.Spec.Template), summaryOfHold(o), o.Spec.Paused, o.Spec.MinReadySeconds,
			rolling.MaxSurge, rolling.MaxUnavailable, o.Status.ObservedGeneration, o.Generation)
	case *appsv1.ReplicaSet:
		return fmt.Sprintf("%d of %s, minReady=%d available=%d",
			*o.Spec.Replicas, revisionOf(&o.Spec.Template), o.Spec.MinReadySeconds, o.Status.AvailableReplicas)
	case *appsv1.StatefulSet:
		return fmt.Sprintf(
			"%d of %s, hold=%s %s partition=%d current=%s, observed %d of %d",
			*o.Spec.Replicas,
			revisionOf(&o.Spec.Template),
			summaryOfHold(o),
			o.Spec.UpdateStrategy.Type,
			partitionOf(o),
			o.Status.CurrentRevision,
			o.Status.ObservedGeneration,
			o.Generation,
		)
	case *appsv1.DaemonSet:
		return fmt.Sprintf("%s, hold=%s %s, observed %d of %d", revisionOf(&o.Spec.Template), summaryOfHold(o),
			o.Spec.UpdateStrategy.Type, o.Status.ObservedGeneration, o.Generation)
	case *kruise.CloneSet:
		return fmt.Sprintf("%d of %s, hold=%s %s, current=%s update=%s, observed %d of %d", *o.Spec.Replicas,
			revisionOf(&o.Spec.Template), summaryOfHold(o), driver.Encode(o.Spec.UpdateStrategy).Raw,
			o.Status.CurrentRevision, o.Status.UpdateRevision, o.Status.ObservedGeneration, o.Generation)
	case *appsv1.ControllerRevision:
		return fmt.Sprint("revision ", o.Revision)
	case *corev1.Pod:
		last := o.Spec.Containers[len(o.Spec.Containers)-1]
		return fmt.Sprintf("%s ready=%t closed=%t", last.Image, isReady(o), hasClosedGate(o))
	case *v1alpha1.Rollout:
		return fmt.Sprintf("%s, generation %d: %s", o.Status.Phase, o.Generation, o.Status.Message)
	case *v1alpha1.Binding:
		return fmt.Sprintf("%s %s, sent %s", o.Spec.State, o.Spec.Revision, o.Status.Sent.Revision)
	}
	return hold
}

func summaryOfHold(object client.Object) string {
	hold := workload.HoldOf(object)
	if hold == nil {
		return "none"
	}
	states := map[string]bool{
		"pending": hold.Pending, "mixed": hold.Mixed, "stableBroken": hold.StableBroken, "reverted": hold.Reverted,
		"withdrawn": hold.Withdrawn, "rejected": hold.Rejected, "handedBack": hold.HandedBack,
	}
	maps.DeleteFunc(states, func(_ string, isTrue bool) bool { return !isTrue })
	holder := object.GetAnnotations()[v1alpha1.AnnotationHeldBy]
	return fmt.Sprint(holder, slices.Sorted(maps.Keys(states)), " from ", revisionOf(&hold.Previous))
}

// tracef prints what someone is about to do.
func tracef(format string, args ...any) {
	if *traceFlag {
		fmt.Printf(format+"\n", args...)
	}
}
