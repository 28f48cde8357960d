schema: [schema.graphqls]
exec:
  filename: internal/graphql/generated/zz_generated.go
  package: generated
skip_mod_tidy: true
skip_validation: true
omit_complexity: true
omit_root_models: true
omit_gqlgen_version_in_file_notice: true
omit_slice_element_pointers: true
autobind:
  - tidegate.dev/tidegate/graph/model
  - tidegate.dev/tidegate/store
  - tidegate.dev/tidegate/server/service
directives:
  read: {skip_runtime: true}
models:
  Int:
    model: [github.com/99designs/gqlgen/graphql.Int32, github.com/99designs/gqlgen/graphql.Int64]
  IntOrPercent: {model: tidegate.dev/tidegate/graph/model.IntOrPercent}
  TargetInput: {model: tidegate.dev/tidegate/store.Target}
  ContainerImageInput: {model: tidegate.dev/tidegate/graph/model.ContainerImage}
  LabelInput: {model: tidegate.dev/tidegate/graph/model.Label}
  MemberShareInput: {model: tidegate.dev/tidegate/graph/model.MemberShare}
  HTTPCheckInput: {model: tidegate.dev/tidegate/store.HTTPCheck}
  PrometheusCheckInput: {model: tidegate.dev/tidegate/store.PrometheusCheck}
  FreezeInput: {model: tidegate.dev/tidegate/store.Freeze}
  RequestMatchInput: {model: tidegate.dev/tidegate/store.RequestMatch}
  HeaderMatchInput: {model: tidegate.dev/tidegate/store.HeaderMatch}
  SecretRefInput: {model: tidegate.dev/tidegate/store.SecretRef}
  CreateRolloutInput:
    fields: {labels: {resolver: true}}
  PlanInput:
    fields: {labels: {resolver: true}}
  CreateRolloutGroupInput:
    fields: {labels: {resolver: true}}
  GroupUndoInput:
    fields: {labels: {resolver: true}}
  GroupMemberInput:
    fields: {images: {resolver: true}}
  GroupBatchInput:
    fields: {members: {resolver: true}, nodeSelector: {resolver: true}}
  # A view's empty string is absent in REST, and so null here.
  Rollout:
    fields:
      images: {resolver: true}
      previousImages: {resolver: true}
      labels: {resolver: true}
      undoOf: {resolver: true}
      retryOf: {resolver: true}
      policy: {resolver: true}
      policyNamespace: {resolver: true}
      group: {resolver: true}
      supersededBy: {resolver: true}
      stableRevision: {resolver: true}
  RolloutGroup:
    fields: {labels: {resolver: true}, undoOf: {resolver: true}}
  GroupMember:
    fields:
      rollout: {resolver: true}
      images: {resolver: true}
      previousImages: {resolver: true}
      undoOf: {resolver: true}
  GroupBatch:
    fields: {members: {resolver: true}, nodeSelector: {resolver: true}, gate: {resolver: true}}
  BatchSummary:
    fields: {members: {resolver: true}, nodeSelector: {resolver: true}}
  Pod:
    fields: {images: {resolver: true}, reason: {resolver: true}, node: {resolver: true}}
  Batch:
    fields: {gate: {resolver: true}, nodeSelector: {resolver: true}}
  BatchInput:
    fields: {nodeSelector: {resolver: true}}
  PlannedBatch:
    fields: {nodeSelector: {resolver: true}}
  Traffic:
    fields: {httpRoute: {resolver: true}, grpcRoute: {resolver: true}}
  HeaderMatch:
    fields: {type: {resolver: true}}
  Check:
    fields: {verdict: {resolver: true}, message: {resolver: true}, results: {fieldName: ResultList}}
  HistoryEntry:
    fields: {message: {resolver: true}}
  HistoryRecord:
    fields: {group: {resolver: true}, images: {resolver: true}, labels: {resolver: true}, message: {resolver: true}}
  SidecarSet:
    fields: {scope: {resolver: true}, rollout: {resolver: true}}
  PodSidecar:
    fields: {images: {resolver: true}}
  Workload:
    fields:
      rollout: {resolver: true}
      standbyPool: {resolver: true}
      policy: {resolver: true}
      policyNamespace: {resolver: true}
      rejectedBy: {resolver: true}
  Revision:
    fields: {images: {resolver: true}, rollout: {resolver: true}}
  Cluster:
    fields: {labels: {resolver: true}}
  Placement:
    fields: {rollout: {resolver: true}}
