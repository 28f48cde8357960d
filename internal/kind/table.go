package kind

// table has one row for each kind. docs/architecture.md says what else a new kind needs.
var table = []Kind{
	{
		Name:                  "Deployment",
		ShortName:             "deploy",
		Group:                 "apps",
		Resource:              "deployments",
		Unit:                  "pod",
		Workload:              true,
		OwnsPodsThrough:       "ReplicaSet",
		Surges:                true,
		OperatorMayRollImages: true,
		Standby:               true,
		WarmRollouts:          true,
		Guarded:               []string{"template", "strategy", "paused", "minReadySeconds", "progressDeadlineSeconds"},
	},
	{
		Name:                  "StatefulSet",
		ShortName:             "sts",
		Group:                 "apps",
		Resource:              "statefulsets",
		Unit:                  "pod",
		Workload:              true,
		ReplacesPodsOnceGone:  true,
		AdoptsTemplateAtZero:  true,
		OperatorMayRollImages: true,
		Budgets: Budgets{
			NoSurge:    true,
			OneAtATime: true,
			Why:        "a StatefulSet goes one pod at a time; leave this out",
		},
		Guarded: []string{"template", "updateStrategy"},
	},
	{
		Name:       "SidecarSet",
		Group:      "tidegate.dev",
		Resource:   "sidecarsets",
		Unit:       "pod",
		WhyNoPatch: "only a sidecar's image can change in place; PUT the set to change more",
		Budgets: Budgets{
			NoSurge:          true,
			NeedsUnavailable: true,
			Why:              "sidecars are upgraded in place, one or more pods at a time; leave this out",
		},
		Guarded: []string{
			"selector", "namespaceSelector", "containers", "initContainers", "volumes", "imagePullSecrets",
			"updateStrategy",
		},
	},
	{
		Name:       "Placement",
		Group:      "tidegate.dev",
		Resource:   "placements",
		Unit:       "cluster",
		WhyNoPatch: "a placement's rollout changes only images; PUT the placement to change more",
		Budgets: Budgets{
			NeedsUnavailable: true,
			Why:              "it counts the clusters that change at once, so it must be at least 1",
		},
		Guarded: []string{"manifests", "overrides", "clusterSelector", "applyStrategy", "strategy"},
	},
}
