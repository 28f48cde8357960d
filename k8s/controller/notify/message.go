package notify

import (
	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// description is all that leaves the cluster. A patch and the templates stay out: they may hold env values.
type description struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	UID       string            `json:"uid"`
	Target    v1alpha1.Target   `json:"target"`
	Images    map[string]string `json:"images"`
	Batch     *int32            `json:"batch,omitempty"`
	Message   string            `json:"message"`
	Phase     v1alpha1.Phase    `json:"phase"`
	// Reason is the status's. What people have given as theirs is in ActorReason and CreatorReason.
	Reason string `json:"reason"`
	URL    string `json:"url,omitempty"`

	Event         v1alpha1.NotificationEvent     `json:"event"`
	Action        string                         `json:"action"`
	Actor         string                         `json:"actor"`
	ActorReason   string                         `json:"actorReason,omitempty"`
	Creator       string                         `json:"creator,omitempty"`
	CreatorReason string                         `json:"creatorReason,omitempty"`
	Labels        map[string]v1alpha1.LabelValue `json:"labels,omitempty"`
	Override      *v1alpha1.RuleOverride         `json:"override,omitempty"`
}

func (to *Receiver) message(r *v1alpha1.Rollout, news plan.News) any {
	d := describe(r, news)
	if to.dashboard != "" {
		d.URL = to.dashboard + pagePath(r)
	}
	if to.format == v1alpha1.FormatSlack {
		return forSlack(d, news.IsByPerson())
	}
	return signed.Event{Type: news.Type, Timestamp: news.At.UTC(), Data: d}
}

// pagePath is where the dashboard shows a rollout, or the group that it stands in for.
func pagePath(r *v1alpha1.Rollout) string {
	section := "/rollouts/"
	if group.IsStandIn(r) {
		section = "/groups/"
	}
	return section + r.Namespace + "/" + r.Name
}

func describe(r *v1alpha1.Rollout, news plan.News) description {
	// A history that has news has its first entry, and that is always the creation.
	creation := r.Status.History[0]
	return description{
		Namespace:     r.Namespace,
		Name:          r.Name,
		UID:           string(r.UID),
		Target:        r.Spec.Target,
		Images:        driver.RecordedChange(r).Images,
		Batch:         news.Batch,
		Message:       news.Message,
		Phase:         r.Status.Phase,
		Reason:        r.Status.Reason,
		Event:         news.Event,
		Action:        news.Action,
		Actor:         news.Actor,
		ActorReason:   news.Reason,
		Creator:       creation.Actor,
		CreatorReason: creation.Reason,
		Labels:        r.Spec.Labels,
		Override:      news.Override,
	}
}
