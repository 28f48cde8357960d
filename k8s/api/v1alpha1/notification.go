package v1alpha1

// Notification says whom to tell about the rollouts of a policy's workloads.
type Notification struct {
	// SecretRef names the Secret, in the policy's namespace, that has the address.
	SecretRef SecretRef `json:"secretRef"`

	// Format is the form of the message.
	// +optional
	Format string `json:"format,omitempty"`

	// Events are what to tell of.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Events []string `json:"events,omitempty"`
}

// SecretRef names a Secret.
type SecretRef struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}
