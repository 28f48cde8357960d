package v1alpha1

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Limits on a policy's notifications. The CRD's schema has them too.
const (
	maxNotifications      = 8
	maxNotificationEvents = 16
)

// ConditionNotificationsReady is false for a policy that names a Secret that cannot be used. One with no notify has no
// such condition.
const ConditionNotificationsReady = "NotificationsReady"

// Notification says whom to tell about the rollouts of a policy's workloads.
type Notification struct {
	// SecretRef names a Secret in the policy's namespace. Its entry "url" is the address, and "key" signs the messages.
	SecretRef SecretRef `json:"secretRef"`

	// Format is the form of the message. Only slack needs no key.
	// +kubebuilder:default=json
	// +optional
	Format NotificationFormat `json:"format,omitempty"`

	// Events are what to tell of. Without any, that is all of them. An override of the policy's rules is always told.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Events []NotificationEvent `json:"events,omitempty"`
}

// SecretRef names a Secret.
type SecretRef struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`
}

// NotificationFormat is the form of a message.
//
// +kubebuilder:validation:Enum=json;slack
type NotificationFormat string

// The forms of a message.
const (
	FormatJSON  NotificationFormat = "json"
	FormatSlack NotificationFormat = "slack"
)

// NotificationEvent is a step in a rollout's life that can be told of.
//
// +kubebuilder:validation:Enum=Started;AwaitingApproval;Approved;Paused;Resumed;Promoted;Frozen;BatchFailed;Aborted;Succeeded;RolledBack;Failed;Override
type NotificationEvent string

// The events.
const (
	EventStarted          NotificationEvent = "Started"
	EventAwaitingApproval NotificationEvent = "AwaitingApproval"
	EventApproved         NotificationEvent = "Approved"
	EventPaused           NotificationEvent = "Paused"
	EventResumed          NotificationEvent = "Resumed"
	EventPromoted         NotificationEvent = "Promoted"
	EventFrozen           NotificationEvent = "Frozen"
	EventBatchFailed      NotificationEvent = "BatchFailed"
	EventAborted          NotificationEvent = "Aborted"
	EventSucceeded        NotificationEvent = "Succeeded"
	EventRolledBack       NotificationEvent = "RolledBack"
	EventFailed           NotificationEvent = "Failed"
	EventOverride         NotificationEvent = "Override"
)

// NotificationEvents returns all the events.
func NotificationEvents() []NotificationEvent {
	return []NotificationEvent{
		EventStarted, EventAwaitingApproval, EventApproved, EventPaused, EventResumed, EventPromoted, EventFrozen,
		EventBatchFailed, EventAborted, EventSucceeded, EventRolledBack, EventFailed, EventOverride,
	}
}

// Default fills in what kube-apiserver would.
func (n *Notification) Default() { n.Format = cmp.Or(n.Format, FormatJSON) }

// Wants reports whether the event is among those to tell of.
func (n *Notification) Wants(event NotificationEvent) bool {
	return len(n.Events) == 0 || slices.Contains(n.Events, event)
}

// Validate checks a notification that stands at path.
func (n *Notification) Validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	name := path.Child("secretRef", "name")
	if n.SecretRef.Name == "" {
		errs = append(errs, field.Required(name, "name the Secret that has the address"))
	} else if len(validation.IsDNS1123Subdomain(n.SecretRef.Name)) > 0 {
		// The value is left out because it may be the address itself, which is a credential.
		const detail = "must be the name of a Secret: up to 253 lower-case letters, digits, '-' and '.'"
		errs = append(errs, field.Invalid(name, field.OmitValueType{}, detail))
	}
	formats := []NotificationFormat{FormatJSON, FormatSlack}
	if n.Format != "" && !slices.Contains(formats, n.Format) {
		errs = append(errs, field.NotSupported(path.Child("format"), n.Format, formats))
	}
	if len(n.Events) > maxNotificationEvents {
		return append(errs, field.TooMany(path.Child("events"), len(n.Events), maxNotificationEvents))
	}
	for i, event := range n.Events {
		if !slices.Contains(NotificationEvents(), event) {
			errs = append(errs, field.NotSupported(path.Child("events").Index(i), event, NotificationEvents()))
		}
	}
	return errs
}

func validateNotifications(path *field.Path, notifications []Notification) field.ErrorList {
	if len(notifications) > maxNotifications {
		return field.ErrorList{field.TooMany(path, len(notifications), maxNotifications)}
	}
	var errs field.ErrorList
	for i := range notifications {
		errs = append(errs, notifications[i].Validate(path.Index(i))...)
	}
	return errs
}
