package v1alpha1

// Rules limit how the workloads of a policy are released. None of them limits a pause or an abort.
type Rules struct {
	// RequirePlan refuses a rollout or a resize that is looser than the policy's plan.
	// +optional
	RequirePlan bool `json:"requirePlan,omitempty"`

	// AllowPromote says whether the remaining gates may be skipped. It defaults to true, or to false with requirePlan.
	// +optional
	AllowPromote *bool `json:"allowPromote,omitempty"`

	// Approvers says who opens a gate. Every rollout must then have one.
	// +optional
	Approvers *Approvers `json:"approvers,omitempty"`

	// Freezes are the times in which no batch starts.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`
}

// Approvers says who must resume a gate for it to open.
type Approvers struct {
	// Groups are those of which an approver must be in one. Without any, whoever may resume counts.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// Count is how many different subjects must approve.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	// +optional
	Count int32 `json:"count,omitempty"`

	// NotCreator keeps whoever created a rollout from approving it.
	// +optional
	NotCreator bool `json:"notCreator,omitempty"`
}

// Freeze is a time in which no batch starts. It has a schedule and a duration, or else from and until.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) ? has(self.duration) && !has(self.from) && !has(self.until) : has(self.from) && has(self.until) && !has(self.duration) && !has(self.timeZone)",message="give schedule, duration and perhaps timeZone, or else from and until"
type Freeze struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Schedule is when it begins, in the five fields of cron.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Schedule string `json:"schedule,omitempty"`

	// Duration is how long it lasts by the clocks of the time zone, such as 62h.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]+h)?([0-9]+m)?([0-9]+s)?$`
	// +optional
	Duration string `json:"duration,omitempty"`

	// TimeZone is a name such as Europe/Berlin. It defaults to UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// The times are text, because kube-apiserver accepts some that Go cannot decode. One of those in a metav1.Time
	// would keep every policy out of the controller's cache.

	// From is when it begins, in RFC 3339.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Format=date-time
	// +optional
	From string `json:"from,omitempty"`

	// Until is when it ends, in RFC 3339.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Format=date-time
	// +optional
	Until string `json:"until,omitempty"`
}

// Rule names a rule in a refusal or an override.
type Rule string

// The rules. RuleKeepRecords comes with any of the others: it keeps a rollout, and so its history, from being deleted.
const (
	RuleRequirePlan  Rule = "requirePlan"
	RuleAllowPromote Rule = "allowPromote"
	RuleApprovers    Rule = "approvers"
	RuleFreezes      Rule = "freezes"
	RuleKeepRecords  Rule = "keepRecords"
)

// AppliedRules is a rollout's own copy of the rules of a policy.
type AppliedRules struct {
	// Policy is its namespace and name, as namespace/name.
	Policy string `json:"policy"`
	Rules  `       json:",inline"`
	// Plan is the policy's, if a rule depends on it.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Plan *RolloutPlan `json:"plan,omitempty"`
}
