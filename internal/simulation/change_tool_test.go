package simulation

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const toolManager = "pipeline"

// applyStyle is how a tool writes its manifest.
type applyStyle string

const (
	clientSide applyStyle = "client-side apply"
	serverSide applyStyle = "server-side apply"
	replacing  applyStyle = "replace"
)

// applier is a tool such as kubectl or Flux.
type applier struct {
	style applyStyle
	// manifest is what it applies, apart from the size. fields is what a server-side apply of that owns in the spec,
	// besides the image.
	manifest client.Object
	fields   string
	// lastSent is the revision that its latest write asked for.
	lastSent string
	// isOverruled is true once a rollout through the API may have put another template in place of the manifest's.
	isOverruled bool
	// wasRefused is true if a rule has refused its latest write.
	wasRefused bool
}

// sentByTool returns what the webhook is sent when the manifest is applied to a stored workload.
func (h *changeHistory) sentByTool(stored client.Object) client.Object {
	tool := &h.tool
	sent := stored.DeepCopyObject().(client.Object)
	templateOf(sent).Spec.Containers[0].Image = imageOf(&templateOf(tool.manifest).Spec)
	h.target.copyWishes(sent)
	switch tool.style {
	case clientSide:
		lastApplied := labels.Set{corev1.LastAppliedConfigAnnotation: string(driver.Encode(tool.manifest).Raw)}
		sent.SetAnnotations(labels.Merge(sent.GetAnnotations(), lastApplied))
	case serverSide:
		const container = `"k:{\"name\":\"app\"}":{".":{},"f:image":{},"f:name":{}}`
		const image = `"f:template":{"f:spec":{"f:containers":{` + container + `}}}`
		sent.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager:    toolManager,
			Operation:  metav1.ManagedFieldsOperationApply,
			APIVersion: "apps/v1",
			FieldsType: "FieldsV1",
			FieldsV1:   metav1.NewFieldsV1(fmt.Sprintf(`{"f:spec":{%s,%s}}`, tool.fields, image)),
		}})
	case replacing:
		maps.DeleteFunc(sent.GetLabels(), func(key, _ string) bool { return key != labelTier })
		sent.SetAnnotations(nil)
		field(sent, "Spec").Set(field(tool.manifest.DeepCopyObject().(client.Object), "Spec"))
		setSize(sent, sizeOf(stored))
	}
	return sent
}

// apply sends the manifest with a size, and reports whether that has changed the stored workload.
func (h *changeHistory) apply(size int32) (changed bool) {
	stored := h.object()
	sent := h.sentByTool(stored)
	if size != sizeOf(stored) {
		h.noteScaling(size)
		setSize(sent, size)
	}
	tracef("APPLY: %s by %s", revisionOf(templateOf(sent)), h.tool.style)
	h.tool.lastSent = revisionOf(templateOf(sent))
	h.tool.wasRefused = false
	admitted := sent
	if isIntercepted(stored) || !driver.Equal(templateOf(stored), templateOf(sent)) {
		admitted = h.admitApply(sent)
		// kube-apiserver calls once more if another webhook has changed anything, and the conditions still match.
		if h.chance(25) && h.differsInGuarded(stored, sent) && h.differsInGuarded(stored, admitted) {
			admitted = h.admitApply(admitted)
		}
	}
	if driver.Equal(admitted, stored) {
		return false
	}
	h.store.update(admitted)
	return true
}

func (h *changeHistory) admitApply(sent client.Object) client.Object {
	verdict, err := h.rules.admit(h.writeOf(sent, toolManager))
	if _, isByRule := errors.AsType[*rules.Violation](err); isByRule {
		h.tool.wasRefused = true
		return h.object()
	}
	if err != nil {
		h.fail("an apply was refused: %w", err)
		return h.object()
	}
	return verdict.Object.Unwrap()
}

// differsInGuarded compares the template, the borrowed fields and the hold.
func (h *changeHistory) differsInGuarded(a, b client.Object) bool {
	return !driver.Equal(templateOf(a), templateOf(b)) ||
		!driver.Equal(h.driver.Type.Wrap(a).Borrowed(), h.driver.Type.Wrap(b).Borrowed()) ||
		a.GetAnnotations()[v1alpha1.AnnotationHold] != b.GetAnnotations()[v1alpha1.AnnotationHold]
}

func (h *changeHistory) applyImage(image string, size int32) {
	container := &templateOf(h.tool.manifest).Spec.Containers[0]
	if container.Image != image {
		container.Image = image
		// A rollout through the API may have that very image, and then goes on.
		h.tool.isOverruled = imageOf(&templateOf(h.object()).Spec) == image && h.tool.isOverruled
	}
	h.apply(size)
}

// reapply requires that the same manifest changes nothing.
func (h *changeHistory) reapply() {
	before := h.object()
	// A merge keeps the time of a restart from the template in place, which a rollback may have changed since.
	sent := revisionOf(templateOf(h.sentByTool(before)))
	// A rollout through the API that has taken over from an applied template is not disturbed by that.
	hold := steeringOf(before)
	isRemembered := hold != nil && hold.Rejects() && revisionOf(hold.Wanted) == sent &&
		sent != revisionOf(&hold.Previous)
	// A replace drops the time of a restart that is over, which makes a new template, as it does without Tidegate.
	dropsRestart := h.tool.style == replacing && (hold == nil || hold.HandedBack) &&
		templateOf(before).Annotations[annotationRestart] != ""
	mustStay := (!h.tool.isOverruled || isRemembered) && sent == h.tool.lastSent && !dropsRestart &&
		!h.tool.wasRefused
	changed := h.apply(h.size())
	after := h.object()
	// A replace drops the annotations of others, and with them the status's true generation.
	isSame := hasSameSpec(before, after) &&
		before.GetAnnotations()[v1alpha1.AnnotationHold] == after.GetAnnotations()[v1alpha1.AnnotationHold]
	if mustStay && changed && (h.tool.style != replacing || !isSame) {
		h.fail("a re-apply changed the workload")
	}
}

// useTool is one thing that the tool may do.
func (h *changeHistory) useTool() {
	if h.policy == nil {
		return
	}
	stableImage, _, _ := strings.Cut(h.stable, "+")
	size := h.size()
	if !h.calm && h.chance(15) {
		size = h.randomSize()
	}
	switch n := h.random.IntN(100); {
	case n < 50:
		h.reapply()
	case n < 58:
		h.target.changeWishes()
		h.apply(size)
	case n < 66:
		h.applyImage(stableImage, size)
	case n < 70:
		h.applyImage(h.earlierImage(), size)
	default:
		for range pick(h.world, 1, 1, 1, 1, 2, 3) {
			h.applyImage(h.newImage(25), size)
		}
	}
}

// checkWishes requires that a workload which is free has all that its manifest says.
func (h *changeHistory) checkWishes() {
	object := h.object()
	expected := h.tool.manifest.DeepCopyObject().(client.Object)
	setSize(expected, sizeOf(object))
	templateOf(object).DeepCopyInto(templateOf(expected))
	if !hasSameSpec(expected, object) {
		h.fail("the spec was handed back as %s", driver.Encode(field(object, "Spec").Interface()).Raw)
	}
}
