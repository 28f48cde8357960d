---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rollouts.tidegate.dev
spec:
  group: tidegate.dev
  names:
    categories:
    - tidegate
    kind: Rollout
    listKind: RolloutList
    plural: rollouts
    shortNames:
    - tro
    singular: rollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.kind
      name: Kind
      type: string
    - jsonPath: .spec.target.name
      name: Target
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.currentBatch
      name: Batch
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.replicas
      name: Size
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Rollout moves one workload, sidecar set or placement to a new
          revision in batches.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RolloutSpec says what changes and in which batches.
            properties:
              batches:
                description: Batches are cumulative and end at "100%". Those that
                  have not started can be changed.
                items:
                  description: 'Batch is one step of a rollout and the gates that
                    follow it: the bake with its checks, then approval.'
                  properties:
                    bakeSeconds:
                      default: 0
                      description: BakeSeconds is how long the batch must stay healthy.
                      format: int32
                      minimum: 0
                      type: integer
                    checks:
                      description: Checks run while the batch bakes, and each must
                        pass when the bake is over.
                      items:
                        description: Check asks something outside the cluster whether
                          a batch is healthy.
                        properties:
                          failureThreshold:
                            default: 3
                            description: FailureThreshold is how many failed runs
                              in one bake fail the batch.
                            format: int32
                            maximum: 1000
                            minimum: 1
                            type: integer
                          http:
                            description: HTTPCheck posts a signed description of the
                              batch to a URL that the server's operator allows.
                            properties:
                              url:
                                maxLength: 2048
                                pattern: ^https?://
                                type: string
                            required:
                            - url
                            type: object
                          intervalSeconds:
                            default: 10
                            description: IntervalSeconds is the time between two runs.
                            format: int32
                            maximum: 3600
                            minimum: 1
                            type: integer
                          name:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          prometheus:
                            description: PrometheusCheck passes when every sample
                              of an instant query lies within its bounds.
                            properties:
                              max:
                                type: number
                              min:
                                type: number
                              query:
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - query
                            type: object
                            x-kubernetes-validations:
                            - message: set min, max or both
                              rule: has(self.min) || has(self.max)
                          timeoutSeconds:
                            default: 10
                            description: TimeoutSeconds bounds one run. A run that
                              times out has failed.
                            format: int32
                            maximum: 300
                            minimum: 1
                            type: integer
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of http and prometheus
                          rule: has(self.http) != has(self.prometheus)
                      maxItems: 8
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    match:
                      description: Match sends the requests that any item picks to
                        the new revision during this batch, whatever the weight.
                      items:
                        description: RequestMatch picks the requests that have all
                          of its headers.
                        properties:
                          headers:
                            items:
                              description: HeaderMatch is a header that a request
                                must have.
                              properties:
                                name:
                                  maxLength: 256
                                  pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                                  type: string
                                type:
                                  description: Type says how the value is compared.
                                    Left out, it is Exact.
                                  enum:
                                  - Exact
                                  - RegularExpression
                                  type: string
                                value:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 4
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - headers
                        type: object
                      maxItems: 4
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: NodeSelector picks the nodes that go first, by
                        their labels. It is only for a DaemonSet.
                      maxProperties: 16
                      minProperties: 1
                      type: object
                    pause:
                      default: false
                      description: Pause waits for a resume after this batch.
                      type: boolean
                    replicas:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'Replicas is how many pods run the new template
                        once this batch is done: a count or a percentage.'
                      maxLength: 4
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a count from 1 to 1000000, or a percentage
                          from 1% to 100%
                        rule: 'type(self) in [int] ? self >= 1 && self <= 1000000
                          : self in [''1%'', ''2%'', ''3%'', ''4%'', ''5%'', ''6%'',
                          ''7%'', ''8%'', ''9%'', ''10%'', ''11%'', ''12%'', ''13%'',
                          ''14%'', ''15%'', ''16%'', ''17%'', ''18%'', ''19%'', ''20%'',
                          ''21%'', ''22%'', ''23%'', ''24%'', ''25%'', ''26%'', ''27%'',
                          ''28%'', ''29%'', ''30%'', ''31%'', ''32%'', ''33%'', ''34%'',
                          ''35%'', ''36%'', ''37%'', ''38%'', ''39%'', ''40%'', ''41%'',
                          ''42%'', ''43%'', ''44%'', ''45%'', ''46%'', ''47%'', ''48%'',
                          ''49%'', ''50%'', ''51%'', ''52%'', ''53%'', ''54%'', ''55%'',
                          ''56%'', ''57%'', ''58%'', ''59%'', ''60%'', ''61%'', ''62%'',
                          ''63%'', ''64%'', ''65%'', ''66%'', ''67%'', ''68%'', ''69%'',
                          ''70%'', ''71%'', ''72%'', ''73%'', ''74%'', ''75%'', ''76%'',
                          ''77%'', ''78%'', ''79%'', ''80%'', ''81%'', ''82%'', ''83%'',
                          ''84%'', ''85%'', ''86%'', ''87%'', ''88%'', ''89%'', ''90%'',
                          ''91%'', ''92%'', ''93%'', ''94%'', ''95%'', ''96%'', ''97%'',
                          ''98%'', ''99%'', ''100%'']'
                    weight:
                      description: Weight is the percentage of requests for the new
                        revision. Left out, it follows the share of pods.
                      format: int32
                      maximum: 100
                      minimum: 0
                      type: integer
                  required:
                  - replicas
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: the last batch must be "100%"
                  rule: size(self) == 0 || string(self[size(self) - 1].replicas) ==
                    '100%'
                - message: 'batches are cumulative: a count cannot be lower than an
                    earlier one'
                  rule: self.map(b, type(b.replicas) == int, int(b.replicas)).isSorted()
                - message: 'batches are cumulative: a percentage cannot be lower than
                    an earlier one'
                  rule: self.map(b, type(b.replicas) == string, size(b.replicas)).isSorted()
                    && [2, 3].all(n, self.map(b, type(b.replicas) == string && size(b.replicas)
                    == n, b.replicas).isSorted())
                - message: a weight cannot be lower than an earlier one
                  rule: self.map(b, has(b.weight), b.weight).isSorted()
                - message: the last batch's weight must be 100, or left out
                  rule: size(self) == 0 || !has(self[size(self) - 1].weight) || self[size(self)
                    - 1].weight == 100
              commands:
                description: Commands steer the rollout, in order. The list can only
                  be appended to.
                items:
                  description: Command is one instruction to a live rollout.
                  properties:
                    action:
                      description: Action is what a command asks for.
                      enum:
                      - pause
                      - resume
                      - promote
                      - retry
                      - abort
                      type: string
                    actor:
                      description: Actor is who gave the command. Under rules, the
                        webhook sets it to the Kubernetes user.
                      maxLength: 256
                      type: string
                    at:
                      format: date-time
                      type: string
                    batch:
                      description: Batch makes a resume approve this batch's gate
                        and no other.
                      format: int32
                      minimum: 0
                      type: integer
                    override:
                      description: Override lets an admin of a policy's namespace
                        give the command against its rules. It needs a reason.
                      type: boolean
                    reason:
                      maxLength: 500
                      type: string
                    verified:
                      description: Verified is set by Tidegate.
                      properties:
                        groups:
                          description: Groups are the author's groups that a rule
                            names.
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        override:
                          description: RuleOverride is the rules that an admin of
                            their policies has gone past.
                          properties:
                            rules:
                              items:
                                description: OverriddenRule is one rule of one policy.
                                properties:
                                  freeze:
                                    description: Freeze names the freeze, if that
                                      is the rule.
                                    type: string
                                  policy:
                                    description: Policy is its namespace and name,
                                      as namespace/name.
                                    type: string
                                  rule:
                                    description: Rule names a rule in a refusal or
                                      an override.
                                    type: string
                                  until:
                                    description: Until is when that freeze was to
                                      end. The override does not reach beyond it.
                                    format: date-time
                                    type: string
                                required:
                                - policy
                                - rule
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - rules
                          type: object
                      type: object
                  required:
                  - action
                  type: object
                  x-kubernetes-validations:
                  - message: only resume takes a batch
                    rule: '!has(self.batch) || self.action == ''resume'''
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: commands can only be appended to
                  rule: size(self) >= size(oldSelf) && [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].all(a,
                    a * 16 >= size(oldSelf) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].all(b,
                    a * 16 + b >= size(oldSelf) || self[a * 16 + b] == oldSelf[a *
                    16 + b]))
                - message: commands is full; only an abort still fits
                  rule: size(self) < 256 || self[255].action == 'abort'
              group:
                description: Group names the RolloutGroup that this rollout is a member
                  of, and is steered through. Only Tidegate sets it.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: group is immutable
                  rule: self == oldSelf
              images:
                additionalProperties:
                  type: string
                description: Images maps container names to their new images.
                maxProperties: 64
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: images is immutable; abort this rollout and start another
                  rule: self == oldSelf
              imagesOnly:
                description: ImagesOnly takes only the images from the template that
                  undoOf or toRevision names.
                type: boolean
              keepWarm:
                description: KeepWarm is how many standby pods of the previous template
                  wait for an abort.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              labels:
                additionalProperties:
                  description: LabelValue is the value of one of a rollout's labels.
                  maxLength: 256
                  type: string
                description: Labels tie the rollout to things elsewhere, such as a
                  commit or a ticket.
                maxProperties: 16
                type: object
                x-kubernetes-validations:
                - message: labels is immutable
                  rule: self == oldSelf
              maxSurge:
                anyOf:
                - type: integer
                - type: string
                description: MaxSurge is how many pods may exist above the target's
                  size. It defaults to the target's own.
                maxLength: 4
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a count from 0 to 1000000, or a percentage from
                    0% to 100%
                  rule: 'type(self) == int ? self >= 0 && self <= 1000000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                description: MaxUnavailable is how far ready pods may fall below the
                  target's size. It defaults to the target's own.
                maxLength: 4
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a count from 0 to 1000000, or a percentage from
                    0% to 100%
                  rule: 'type(self) == int ? self >= 0 && self <= 1000000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
              onFailure:
                default: Pause
                description: OnFailure is what follows a missed deadline or a failed
                  check.
                enum:
                - Pause
                - Rollback
                type: string
              override:
                description: Override lets an admin of a policy's namespace create
                  the rollout against its rules. It needs a reason.
                type: boolean
              patch:
                description: Patch is a strategic merge into the pod template, applied
                  before images.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: patch is immutable; abort this rollout and start another
                  rule: self == oldSelf
              prewarm:
                description: Prewarm starts the next batch's pods as standby pods
                  while a batch bakes or waits for approval.
                type: boolean
              progressDeadlineSeconds:
                default: 600
                description: ProgressDeadlineSeconds is how long a batch or a rollback
                  may go without progress.
                format: int32
                minimum: 1
                type: integer
              reason:
                description: Reason says why the rollout was created. The history
                  keeps the one that it was created with.
                maxLength: 500
                type: string
              restart:
                description: Restart replaces every pod of a workload, with the same
                  images.
                type: boolean
              retryOf:
                description: RetryOf names the Rollout that left a rejected template
                  in the workload. That template is tried again.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: retryOf is immutable
                  rule: self == oldSelf
              supersede:
                description: Supersede takes a workload over from its live rollout,
                  if it has one.
                type: boolean
              target:
                description: Target is the object to change, in the Rollout's namespace.
                properties:
                  kind:
                    description: TargetKind is a kind of object that a Rollout can
                      drive.
                    enum:
                    - Deployment
                    - StatefulSet
                    - SidecarSet
                    - Placement
                    - DaemonSet
                    - CloneSet
                    type: string
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - message: target is immutable
                  rule: self == oldSelf
              templateChange:
                description: TemplateChange identifies the intercepted change that
                  this rollout carries out. Only Tidegate sets it.
                maxLength: 63
                pattern: ^[a-z0-9]+$
                type: string
                x-kubernetes-validations:
                - message: templateChange is immutable
                  rule: self == oldSelf
              toRevision:
                description: ToRevision is the number of one of a workload's revisions,
                  whose template is the new one.
                format: int64
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: toRevision is immutable
                  rule: self == oldSelf
              traffic:
                description: Traffic has the batches shift requests too, through a
                  Gateway API route.
                properties:
                  drainSeconds:
                    default: 10
                    description: DrainSeconds is the wait after the gateway has confirmed
                      a change of the route, before anything rests on that.
                    format: int32
                    maximum: 3600
                    minimum: 1
                    type: integer
                  grpcRoute:
                    maxLength: 253
                    pattern: ^([-a-z0-9.]|\{\{target\}\})+$
                    type: string
                  httpRoute:
                    maxLength: 253
                    pattern: ^([-a-z0-9.]|\{\{target\}\})+$
                    type: string
                  service:
                    description: Service is the backend in the route's rules that
                      selects the target's pods.
                    maxLength: 63
                    pattern: ^([-a-z0-9]|\{\{target\}\})+$
                    type: string
                required:
                - service
                type: object
                x-kubernetes-validations:
                - message: set exactly one of httpRoute and grpcRoute
                  rule: has(self.httpRoute) != has(self.grpcRoute)
              undoOf:
                description: UndoOf names a finished Rollout of the same target. The
                  new template is the one that it replaced.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: undoOf is immutable
                  rule: self == oldSelf
              verified:
                description: Verified is set by Tidegate.
                properties:
                  groups:
                    description: Groups are the author's groups that a rule names.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  override:
                    description: RuleOverride is the rules that an admin of their
                      policies has gone past.
                    properties:
                      rules:
                        items:
                          description: OverriddenRule is one rule of one policy.
                          properties:
                            freeze:
                              description: Freeze names the freeze, if that is the
                                rule.
                              type: string
                            policy:
                              description: Policy is its namespace and name, as namespace/name.
                              type: string
                            rule:
                              description: Rule names a rule in a refusal or an override.
                              type: string
                            until:
                              description: Until is when that freeze was to end. The
                                override does not reach beyond it.
                              format: date-time
                              type: string
                          required:
                          - policy
                          - rule
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - rules
                    type: object
                type: object
            required:
            - batches
            - target
            type: object
            x-kubernetes-validations:
            - message: set images, patch or both, or else restart or toRevision
              rule: has(self.images) || has(self.patch) || has(self.undoOf) || has(self.toRevision)
                || has(self.retryOf) || has(self.templateChange) || (has(self.restart)
                && self.restart)
            - message: restart, toRevision, retryOf and templateChange each stand
                alone, without images, patch or undoOf
              rule: '[has(self.images) || has(self.patch) || has(self.undoOf), has(self.toRevision),
                has(self.retryOf), has(self.templateChange), has(self.restart) &&
                self.restart].filter(given, given).size() <= 1'
            - message: imagesOnly needs undoOf or toRevision
              rule: '!(has(self.imagesOnly) && self.imagesOnly) || has(self.undoOf)
                || has(self.toRevision)'
            - message: restart, toRevision, retryOf and supersede are only for a workload
              rule: '!(self.target.kind in [''SidecarSet'', ''Placement'']) || !(has(self.toRevision)
                || has(self.retryOf) || has(self.templateChange) || (has(self.restart)
                && self.restart) || (has(self.supersede) && self.supersede))'
            - message: restart, toRevision, retryOf, templateChange, imagesOnly and
                supersede are immutable
              rule: has(self.toRevision) == has(oldSelf.toRevision) && has(self.retryOf)
                == has(oldSelf.retryOf) && has(self.templateChange) == has(oldSelf.templateChange)
                && (has(self.restart) && self.restart) == (has(oldSelf.restart) &&
                oldSelf.restart) && (has(self.imagesOnly) && self.imagesOnly) == (has(oldSelf.imagesOnly)
                && oldSelf.imagesOnly) && (has(self.supersede) && self.supersede)
                == (has(oldSelf.supersede) && oldSelf.supersede)
            - message: undoOf cannot stand beside images or patch
              rule: '!has(self.undoOf) || !(has(self.images) || has(self.patch))'
            - message: images, patch and undoOf are immutable; abort this rollout
                and start another
              rule: has(self.images) == has(oldSelf.images) && has(self.patch) ==
                has(oldSelf.patch) && has(self.undoOf) == has(oldSelf.undoOf)
            - message: commands can only be appended to
              rule: '!has(oldSelf.commands) || has(self.commands)'
            - message: 'maxSurge and maxUnavailable cannot both be 0: no pod could
                be replaced'
              rule: '!has(self.maxSurge) || !has(self.maxUnavailable) || !(string(self.maxSurge)
                in [''0'', ''0%''] && string(self.maxUnavailable) in [''0'', ''0%''])'
            - message: a StatefulSet goes one pod at a time; leave out maxSurge and
                maxUnavailable
              rule: self.target.kind != 'StatefulSet' || ((!has(self.maxSurge) ||
                string(self.maxSurge) in ['0', '0%']) && (!has(self.maxUnavailable)
                || string(self.maxUnavailable) == '1'))
            - message: a DaemonSet's pod goes before its replacement starts; leave
                out maxSurge, and let maxUnavailable be at least 1
              rule: self.target.kind != 'DaemonSet' || ((!has(self.maxSurge) || string(self.maxSurge)
                in ['0', '0%']) && (!has(self.maxUnavailable) || !(string(self.maxUnavailable)
                in ['0', '0%'])))
            - message: a batch's nodeSelector is only for a DaemonSet
              rule: self.target.kind == 'DaemonSet' || self.batches.all(b, !has(b.nodeSelector))
            - message: sidecars are upgraded in place, and only their images; leave
                out patch and maxSurge, and let maxUnavailable be at least 1
              rule: self.target.kind != 'SidecarSet' || (!has(self.patch) && (!has(self.maxSurge)
                || string(self.maxSurge) in ['0', '0%']) && (!has(self.maxUnavailable)
                || !(string(self.maxUnavailable) in ['0', '0%'])))
            - message: prewarm and keepWarm are only for a Deployment
              rule: self.target.kind == 'Deployment' || !((has(self.prewarm) && self.prewarm)
                || (has(self.keepWarm) && self.keepWarm > 0))
            - message: a placement's rollout changes only images, in one or more clusters
                at a time; leave out patch, and let maxUnavailable be at least 1
              rule: self.target.kind != 'Placement' || (!has(self.patch) && (!has(self.maxUnavailable)
                || !(string(self.maxUnavailable) in ['0', '0%'])))
            - message: a member of a group is steered through its RolloutGroup, and
                takes only an abort; group is immutable
              rule: 'has(self.group) ? has(oldSelf.group) && (!has(self.commands)
                || self.commands.all(c, c.action == ''abort'')) : !has(oldSelf.group)'
            - message: traffic is immutable
              rule: 'has(self.traffic) ? has(oldSelf.traffic) && self.traffic == oldSelf.traffic
                : !has(oldSelf.traffic)'
            - message: weight and match need traffic, which is only for a Deployment
                that is in no group
              rule: 'has(self.traffic) ? self.target.kind == ''Deployment'' && !has(self.group)
                : self.batches.all(b, !has(b.weight) && !has(b.match))'
          status:
            default:
              observedGeneration: 0
              phase: Pending
            description: The default keeps kstatus from reading a rollout that no
              controller has seen as finished.
            properties:
              acceptedPlan:
                description: AcceptedPlan is the latest plan that the rules have allowed.
                  It is set only under rules.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              batches:
                items:
                  description: BatchStatus is the record of one batch.
                  properties:
                    approvals:
                      description: Approvals has each resume that has counted towards
                        opening the gate.
                      items:
                        description: Approval is one subject's resume of a gate.
                        properties:
                          actor:
                            type: string
                          at:
                            format: date-time
                            type: string
                          reason:
                            type: string
                          verified:
                            description: |-
                              Verified is what Tidegate's API or its webhook has established about the author of a create or a command.
                              The webhook replaces whatever anyone else writes here.
                            properties:
                              groups:
                                description: Groups are the author's groups that a
                                  rule names.
                                items:
                                  maxLength: 256
                                  type: string
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: atomic
                              override:
                                description: RuleOverride is the rules that an admin
                                  of their policies has gone past.
                                properties:
                                  rules:
                                    items:
                                      description: OverriddenRule is one rule of one
                                        policy.
                                      properties:
                                        freeze:
                                          description: Freeze names the freeze, if
                                            that is the rule.
                                          type: string
                                        policy:
                                          description: Policy is its namespace and
                                            name, as namespace/name.
                                          type: string
                                        rule:
                                          description: Rule names a rule in a refusal
                                            or an override.
                                          type: string
                                        until:
                                          description: Until is when that freeze was
                                            to end. The override does not reach beyond
                                            it.
                                          format: date-time
                                          type: string
                                      required:
                                      - policy
                                      - rule
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - rules
                                type: object
                            type: object
                        required:
                        - actor
                        - at
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    approved:
                      type: boolean
                    bakeStartedAt:
                      format: date-time
                      type: string
                    baked:
                      description: Baked is set once the bake and its checks have
                        passed.
                      type: boolean
                    checkResults:
                      description: CheckResults has the runs of the batch's checks,
                        oldest first. Of many, some are left out. No decision reads
                        it.
                      items:
                        description: CheckResult is one run of a check.
                        properties:
                          at:
                            format: date-time
                            type: string
                          check:
                            type: string
                          value:
                            type: number
                          verdict:
                            description: Verdict is the result of one run of a check.
                            enum:
                            - Passed
                            - Failed
                            - Inconclusive
                            type: string
                        required:
                        - at
                        - check
                        - verdict
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    checks:
                      items:
                        description: CheckStatus is the latest run of a check.
                        properties:
                          at:
                            description: At is when the run began.
                            format: date-time
                            type: string
                          failures:
                            description: Failures counts the failed runs of this bake.
                            format: int32
                            type: integer
                          message:
                            type: string
                          name:
                            type: string
                          value:
                            description: Value is the query's value that was nearest
                              to a bound, or furthest beyond one.
                            type: number
                          verdict:
                            description: Verdict is the result of one run of a check.
                            enum:
                            - Passed
                            - Failed
                            - Inconclusive
                            type: string
                        required:
                        - at
                        - name
                        - verdict
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    finishedAt:
                      format: date-time
                      type: string
                    gate:
                      description: Gate is what a waiting batch waits for.
                      enum:
                      - Bake
                      - Approval
                      type: string
                    index:
                      format: int32
                      minimum: 0
                      type: integer
                    replicas:
                      anyOf:
                      - type: integer
                      - type: string
                      x-kubernetes-int-or-string: true
                    restartsAtBake:
                      description: RestartsAtBake is the new pods' total of container
                        restarts when the bake began.
                      format: int32
                      type: integer
                    sizeAtStart:
                      description: SizeAtStart lets a batch that is a count keep its
                        proportion when the target is scaled.
                      format: int32
                      type: integer
                    startedAt:
                      format: date-time
                      type: string
                    state:
                      description: BatchState is where one batch stands.
                      enum:
                      - Pending
                      - Running
                      - Waiting
                      - Succeeded
                      - Failed
                      type: string
                    targetReplicas:
                      description: TargetReplicas is replicas as a number of pods,
                        at the target's present size.
                      format: int32
                      type: integer
                    waitingSince:
                      description: WaitingSince is when the batch began to wait for
                        approval. It is cleared once its pods have been judged.
                      format: date-time
                      type: string
                  required:
                  - index
                  - replicas
                  - state
                  - targetReplicas
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              blocked:
                description: Blocked says why pods cannot be created or the target
                  cannot be written, such as a quota or a policy.
                type: string
              claim:
                description: Claim is set once the rollout holds its target.
                properties:
                  borrowed:
                    description: Borrowed holds the original values of the fields
                      that the rollout steers.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  next:
                    description: Next is the new template, as kube-apiserver stored
                      it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  previous:
                    description: Previous is the template that the rollout replaces.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  stableRevision:
                    description: StableRevision is the value of the revision label
                      on the pods of Previous, if the target is a workload.
                    type: string
                  targetUID:
                    type: string
                  unready:
                    description: Unready is how many pods were not ready before the
                      rollout. A rollback need not do better.
                    format: int32
                    type: integer
                required:
                - borrowed
                - next
                - previous
                - targetUID
                type: object
                x-kubernetes-map-type: atomic
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentBatch:
                description: CurrentBatch is the index of the last batch that started.
                format: int32
                minimum: 0
                type: integer
              failure:
                description: Failure is set while a failed batch waits for retry or
                  abort.
                properties:
                  message:
                    type: string
                  reason:
                    type: string
                required:
                - message
                - reason
                type: object
              finishedAt:
                format: date-time
                type: string
              forbidden:
                description: Forbidden says which rule the plan in the spec breaks.
                  The rollout stands still until that is mended.
                type: string
              freeze:
                description: Freeze is set while the next batch waits for the end
                  of one.
                properties:
                  name:
                    type: string
                  policy:
                    description: Policy is its namespace and name, as namespace/name.
                    type: string
                  until:
                    format: date-time
                    type: string
                required:
                - name
                - policy
                - until
                type: object
              history:
                description: 'History lists who did what: the creation, then the newest
                  steps.'
                items:
                  description: HistoryEntry is one step in a rollout's life.
                  properties:
                    action:
                      type: string
                    actor:
                      type: string
                    approval:
                      description: Approval is true for a resume that has approved
                        the gate of the batch, and not just lifted a pause.
                      type: boolean
                    at:
                      format: date-time
                      type: string
                    batch:
                      format: int32
                      type: integer
                    message:
                      type: string
                    override:
                      description: RuleOverride is the rules that an admin of their
                        policies has gone past.
                      properties:
                        rules:
                          items:
                            description: OverriddenRule is one rule of one policy.
                            properties:
                              freeze:
                                description: Freeze names the freeze, if that is the
                                  rule.
                                type: string
                              policy:
                                description: Policy is its namespace and name, as
                                  namespace/name.
                                type: string
                              rule:
                                description: Rule names a rule in a refusal or an
                                  override.
                                type: string
                              until:
                                description: Until is when that freeze was to end.
                                  The override does not reach beyond it.
                                format: date-time
                                type: string
                            required:
                            - policy
                            - rule
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - rules
                      type: object
                    reason:
                      description: Reason is the one that the actor gave.
                      type: string
                    resize:
                      description: Resize is set for a resize, unless later ones have
                        needed its room.
                      properties:
                        after:
                          items:
                            description: BatchSummary is a Batch with only the names
                              of its checks and of its headers.
                            properties:
                              bakeSeconds:
                                format: int32
                                type: integer
                              checks:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              matchHeaders:
                                description: MatchHeaders names the headers that the
                                  batch's match looks at.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                type: object
                              pause:
                                type: boolean
                              replicas:
                                anyOf:
                                - type: integer
                                - type: string
                                x-kubernetes-int-or-string: true
                              weight:
                                format: int32
                                type: integer
                            required:
                            - replicas
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        before:
                          items:
                            description: BatchSummary is a Batch with only the names
                              of its checks and of its headers.
                            properties:
                              bakeSeconds:
                                format: int32
                                type: integer
                              checks:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              matchHeaders:
                                description: MatchHeaders names the headers that the
                                  batch's match looks at.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                type: object
                              pause:
                                type: boolean
                              replicas:
                                anyOf:
                                - type: integer
                                - type: string
                                x-kubernetes-int-or-string: true
                              weight:
                                format: int32
                                type: integer
                            required:
                            - replicas
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                  required:
                  - action
                  - actor
                  - at
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
              leftOut:
                description: |-
                  LeftOut is set if a sidecar rollout cannot upgrade some of its set's pods in place, or if a DaemonSet's
                  passes nodes over.
                properties:
                  causes:
                    description: Causes says what needs the recreation, such as a
                      field that cannot change in a running pod.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  nodes:
                    description: Nodes names the first 100 of those nodes.
                    items:
                      description: LeftOutNode is a node whose pod a rollout of a
                        DaemonSet passes over.
                      properties:
                        name:
                          type: string
                        reason:
                          description: NodeReason says why a node is left out.
                          enum:
                          - Down
                          - Cordoned
                          - Tainted
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  replicas:
                    format: int32
                    type: integer
                required:
                - replicas
                type: object
              message:
                type: string
              observedBatches:
                description: ObservedBatches is the plan that the next resize is compared
                  with.
                items:
                  description: BatchSummary is a Batch with only the names of its
                    checks and of its headers.
                  properties:
                    bakeSeconds:
                      format: int32
                      type: integer
                    checks:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    matchHeaders:
                      description: MatchHeaders names the headers that the batch's
                        match looks at.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    pause:
                      type: boolean
                    replicas:
                      anyOf:
                      - type: integer
                      - type: string
                      x-kubernetes-int-or-string: true
                    weight:
                      format: int32
                      type: integer
                  required:
                  - replicas
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedCommands:
                description: ObservedCommands is how many of spec.commands have been
                  applied.
                format: int32
                minimum: 0
                type: integer
              observedGeneration:
                format: int64
                type: integer
              observedSpecHash:
                description: ObservedSpecHash identifies the spec.batches that the
                  records in batches describe.
                type: string
              outcome:
                description: Outcome is the end that has been decided. Phase takes
                  it once the target is handed back.
                properties:
                  message:
                    type: string
                  phase:
                    description: Phase is where a rollout stands.
                    enum:
                    - Pending
                    - Rolling
                    - Paused
                    - Succeeded
                    - RollingBack
                    - RolledBack
                    - Failed
                    type: string
                  reason:
                    type: string
                required:
                - message
                - phase
                - reason
                type: object
              pausedAt:
                description: PausedAt is set while a person holds the rollout.
                format: date-time
                type: string
              phase:
                description: Phase is where a rollout stands.
                enum:
                - Pending
                - Rolling
                - Paused
                - Succeeded
                - RollingBack
                - RolledBack
                - Failed
                type: string
              progress:
                description: Progress is the clock of the deadline. It is absent while
                  the deadline does not run.
                properties:
                  at:
                    format: date-time
                    type: string
                  mark:
                    description: Mark is the best score so far. Only a better one
                      is progress, so a flapping pod buys no time.
                    format: int32
                    type: integer
                required:
                - at
                - mark
                type: object
              promoted:
                description: Promoted is set once the remaining gates are to be skipped.
                type: boolean
              readyReplicas:
                description: ReadyReplicas counts the target's ready pods, on any
                  template, as the rollout ended.
                format: int32
                type: integer
              reason:
                type: string
              replicas:
                description: Replicas is the target's size.
                format: int32
                type: integer
              rollback:
                description: Rollback is set once the previous template is to be restored.
                  It is never cleared.
                properties:
                  message:
                    type: string
                  reason:
                    type: string
                required:
                - message
                - reason
                type: object
              rules:
                description: Rules has those of every policy that has selected the
                  target while the rollout was live. None is ever removed.
                items:
                  description: AppliedRules is a rollout's own copy of the rules of
                    a policy.
                  properties:
                    allowPromote:
                      description: AllowPromote says whether the remaining gates may
                        be skipped. It defaults to true, or to false with requirePlan.
                      type: boolean
                    approvers:
                      description: Approvers says who opens a gate. Every rollout
                        must then have one.
                      properties:
                        count:
                          default: 1
                          description: Count is how many different subjects must approve.
                          format: int32
                          maximum: 10
                          minimum: 1
                          type: integer
                        groups:
                          description: Groups are those of which an approver must
                            be in one. Without any, whoever may resume counts.
                          items:
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        notCreator:
                          description: NotCreator keeps whoever created a rollout
                            from approving it.
                          type: boolean
                      type: object
                    freezes:
                      description: Freezes are the times in which no batch starts.
                      items:
                        description: Freeze is a time in which no batch starts. It
                          has a schedule and a duration, or else from and until.
                        properties:
                          duration:
                            description: Duration is how long it lasts by the clocks
                              of the time zone, such as 62h.
                            maxLength: 32
                            pattern: ^([0-9]+h)?([0-9]+m)?([0-9]+s)?$
                            type: string
                          from:
                            description: From is when it begins, in RFC 3339.
                            format: date-time
                            maxLength: 40
                            type: string
                          name:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          schedule:
                            description: Schedule is when it begins, in the five fields
                              of cron.
                            maxLength: 128
                            type: string
                          timeZone:
                            description: TimeZone is a name such as Europe/Berlin.
                              It defaults to UTC.
                            maxLength: 64
                            type: string
                          until:
                            description: Until is when it ends, in RFC 3339.
                            format: date-time
                            maxLength: 40
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: give schedule, duration and perhaps timeZone, or
                            else from and until
                          rule: 'has(self.schedule) ? has(self.duration) && !has(self.from)
                            && !has(self.until) : has(self.from) && has(self.until)
                            && !has(self.duration) && !has(self.timeZone)'
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    plan:
                      description: Plan is the policy's, if a rule depends on it.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    policy:
                      description: Policy is its namespace and name, as namespace/name.
                      type: string
                    requirePlan:
                      description: RequirePlan refuses a rollout or a resize that
                        is looser than the policy's plan.
                      type: boolean
                  required:
                  - policy
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              startedAt:
                format: date-time
                type: string
              supersededBy:
                description: SupersededBy names the rollout that took the target over
                  from this one.
                type: string
              traffic:
                description: Traffic is set once a rollout that shifts requests holds
                  its target.
                properties:
                  confirmedAt:
                    format: date-time
                    type: string
                  diverted:
                    description: Diverted is true once requests may have gone to a
                      Service that Tidegate has added.
                    type: boolean
                  drainSeconds:
                    default: 10
                    description: DrainSeconds is the wait after the gateway has confirmed
                      a change of the route, before anything rests on that.
                    format: int32
                    maximum: 3600
                    minimum: 1
                    type: integer
                  emptiedAt:
                    description: EmptiedAt is when the last pod of every other revision
                      was seen to be gone, at the end.
                    format: date-time
                    type: string
                  grpcRoute:
                    maxLength: 253
                    pattern: ^([-a-z0-9.]|\{\{target\}\})+$
                    type: string
                  httpRoute:
                    maxLength: 253
                    pattern: ^([-a-z0-9.]|\{\{target\}\})+$
                    type: string
                  matching:
                    description: Matching is true if it has also confirmed a batch's
                      match.
                    type: boolean
                  service:
                    description: Service is the backend in the route's rules that
                      selects the target's pods.
                    maxLength: 63
                    pattern: ^([-a-z0-9]|\{\{target\}\})+$
                    type: string
                  shift:
                    description: Shift identifies the latest change of the route that
                      bears on the rollout.
                    format: int64
                    type: integer
                  shiftedAt:
                    description: ShiftedAt is when that change was first seen, and
                      ConfirmedAt when the gateway's confirmation was.
                    format: date-time
                    type: string
                  weight:
                    description: Weight is the percentage of requests for the new
                      revision, as the route's status has last confirmed it.
                    format: int32
                    type: integer
                required:
                - service
                - shiftedAt
                type: object
                x-kubernetes-validations:
                - message: set exactly one of httpRoute and grpcRoute
                  rule: has(self.httpRoute) != has(self.grpcRoute)
              updatedReadyReplicas:
                format: int32
                type: integer
              updatedReplicas:
                description: UpdatedReplicas counts pods on the new template, as of
                  the last milestone.
                format: int32
                type: integer
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.batches
          messageExpression: '''spec.batches[0] to spec.batches[%d] have started and
            cannot be changed or removed; edit only the batches after them''.format([size(oldSelf.status.batches.filter(r,
            r.state != ''Pending'')) - 1])'
          rule: self.spec.batches == oldSelf.spec.batches || !has(oldSelf.status)
            || !has(oldSelf.status.batches) || oldSelf.status.batches.all(r, r.state
            == 'Pending' || r.index >= size(oldSelf.spec.batches) || (r.index < size(self.spec.batches)
            && self.spec.batches[r.index] == oldSelf.spec.batches[r.index]))
        - message: the rollout has ended and takes no more commands or batches; start
            a new one
          rule: '!has(oldSelf.status) || !has(oldSelf.status.outcome) || ((has(self.spec.commands)
            ? size(self.spec.commands) : 0) == (has(oldSelf.spec.commands) ? size(oldSelf.spec.commands)
            : 0) && self.spec.batches == oldSelf.spec.batches)'
    served: true
    storage: true
    subresources:
      status: {}
