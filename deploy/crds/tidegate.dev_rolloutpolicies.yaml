---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rolloutpolicies.tidegate.dev
spec:
  group: tidegate.dev
  names:
    categories:
    - tidegate
    kind: RolloutPolicy
    listKind: RolloutPolicyList
    plural: rolloutpolicies
    shortNames:
    - trp
    singular: rolloutpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.onTemplateChange
      name: On change
      type: string
    - jsonPath: .status.workloads
      name: Workloads
      type: integer
    - jsonPath: .status.unservedWorkloads
      name: Unserved
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutPolicy says how the workloads that it selects are released.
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
            description: RolloutPolicySpec selects workloads, and gives their plan.
            properties:
              namespaceSelector:
                description: NamespaceSelector is only for a policy in Tidegate's
                  own namespace. Any other policy covers its namespace.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              notify:
                description: Notify likewise applies to every workload that the policy
                  selects.
                items:
                  description: Notification says whom to tell about the rollouts of
                    a policy's workloads.
                  properties:
                    events:
                      description: Events are what to tell of. Without any, that is
                        all of them. An override of the policy's rules is always told.
                      items:
                        description: NotificationEvent is a step in a rollout's life
                          that can be told of.
                        enum:
                        - Started
                        - AwaitingApproval
                        - Approved
                        - Paused
                        - Resumed
                        - Promoted
                        - Frozen
                        - BatchFailed
                        - Aborted
                        - Succeeded
                        - RolledBack
                        - Failed
                        - Override
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    format:
                      default: json
                      description: Format is the form of the message. Only slack needs
                        no key.
                      enum:
                      - json
                      - slack
                      type: string
                    secretRef:
                      description: SecretRef names a Secret in the policy's namespace.
                        Its entry "url" is the address, and "key" signs the messages.
                      properties:
                        name:
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - secretRef
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              onTemplateChange:
                default: Allow
                description: OnTemplateChange is what happens when anyone but Tidegate
                  changes a selected workload's pod template.
                enum:
                - Allow
                - Refuse
                - Rollout
                type: string
              plan:
                description: Plan is copied into each rollout that has no batches
                  of its own.
                properties:
                  batches:
                    description: Batches are cumulative. A rollout gets a last one
                      of "100%" if that is missing.
                    items:
                      description: 'Batch is one step of a rollout and the gates that
                        follow it: the bake with its checks, then approval.'
                      properties:
                        bakeSeconds:
                          default: 0
                          description: BakeSeconds is how long the batch must stay
                            healthy.
                          format: int32
                          minimum: 0
                          type: integer
                        checks:
                          description: Checks run while the batch bakes, and each
                            must pass when the bake is over.
                          items:
                            description: Check asks something outside the cluster
                              whether a batch is healthy.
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
                                description: HTTPCheck posts a signed description
                                  of the batch to a URL that the server's operator
                                  allows.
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
                                description: IntervalSeconds is the time between two
                                  runs.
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
                                description: TimeoutSeconds bounds one run. A run
                                  that times out has failed.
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
                          description: Match sends the requests that any item picks
                            to the new revision during this batch, whatever the weight.
                          items:
                            description: RequestMatch picks the requests that have
                              all of its headers.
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
                          description: NodeSelector picks the nodes that go first,
                            by their labels. It is only for a DaemonSet.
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
                              ''14%'', ''15%'', ''16%'', ''17%'', ''18%'', ''19%'',
                              ''20%'', ''21%'', ''22%'', ''23%'', ''24%'', ''25%'',
                              ''26%'', ''27%'', ''28%'', ''29%'', ''30%'', ''31%'',
                              ''32%'', ''33%'', ''34%'', ''35%'', ''36%'', ''37%'',
                              ''38%'', ''39%'', ''40%'', ''41%'', ''42%'', ''43%'',
                              ''44%'', ''45%'', ''46%'', ''47%'', ''48%'', ''49%'',
                              ''50%'', ''51%'', ''52%'', ''53%'', ''54%'', ''55%'',
                              ''56%'', ''57%'', ''58%'', ''59%'', ''60%'', ''61%'',
                              ''62%'', ''63%'', ''64%'', ''65%'', ''66%'', ''67%'',
                              ''68%'', ''69%'', ''70%'', ''71%'', ''72%'', ''73%'',
                              ''74%'', ''75%'', ''76%'', ''77%'', ''78%'', ''79%'',
                              ''80%'', ''81%'', ''82%'', ''83%'', ''84%'', ''85%'',
                              ''86%'', ''87%'', ''88%'', ''89%'', ''90%'', ''91%'',
                              ''92%'', ''93%'', ''94%'', ''95%'', ''96%'', ''97%'',
                              ''98%'', ''99%'', ''100%'']'
                        weight:
                          description: Weight is the percentage of requests for the
                            new revision. Left out, it follows the share of pods.
                          format: int32
                          maximum: 100
                          minimum: 0
                          type: integer
                      required:
                      - replicas
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: 'batches are cumulative: a count cannot be lower than
                        an earlier one'
                      rule: self.map(b, type(b.replicas) == int, int(b.replicas)).isSorted()
                    - message: 'batches are cumulative: a percentage cannot be lower
                        than an earlier one'
                      rule: self.map(b, type(b.replicas) == string, size(b.replicas)).isSorted()
                        && [2, 3].all(n, self.map(b, type(b.replicas) == string &&
                        size(b.replicas) == n, b.replicas).isSorted())
                    - message: a weight cannot be lower than an earlier one
                      rule: self.map(b, has(b.weight), b.weight).isSorted()
                  keepWarm:
                    description: KeepWarm is how many standby pods of the previous
                      template wait for an abort.
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: MaxSurge is how many pods may exist above a workload's
                      size. It defaults to the workload's own.
                    maxLength: 4
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 0 to 1000000, or a percentage
                        from 0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 1000000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: MaxUnavailable is how far ready pods may fall below
                      a workload's size. It defaults to the workload's own.
                    maxLength: 4
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 0 to 1000000, or a percentage
                        from 0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 1000000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  onFailure:
                    description: OnFailure is what follows a missed deadline or a
                      failed check. It defaults to Pause.
                    enum:
                    - Pause
                    - Rollback
                    type: string
                  prewarm:
                    description: Prewarm starts the next batch's pods as standby pods
                      while a batch bakes or waits for approval.
                    type: boolean
                  progressDeadlineSeconds:
                    description: ProgressDeadlineSeconds is how long a batch or a
                      rollback may go without progress. It defaults to 600.
                    format: int32
                    minimum: 1
                    type: integer
                  traffic:
                    description: Traffic has the batches shift requests too, through
                      a Gateway API route.
                    properties:
                      drainSeconds:
                        default: 10
                        description: DrainSeconds is the wait after the gateway has
                          confirmed a change of the route, before anything rests on
                          that.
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
                type: object
                x-kubernetes-validations:
                - message: 'maxSurge and maxUnavailable cannot both be 0: no pod could
                    be replaced'
                  rule: '!has(self.maxSurge) || !has(self.maxUnavailable) || !(string(self.maxSurge)
                    in [''0'', ''0%''] && string(self.maxUnavailable) in [''0'', ''0%''])'
              rules:
                description: Rules apply to every workload that the policy selects,
                  also where another policy gives the plan.
                properties:
                  allowPromote:
                    description: AllowPromote says whether the remaining gates may
                      be skipped. It defaults to true, or to false with requirePlan.
                    type: boolean
                  approvers:
                    description: Approvers says who opens a gate. Every rollout must
                      then have one.
                    properties:
                      count:
                        default: 1
                        description: Count is how many different subjects must approve.
                        format: int32
                        maximum: 10
                        minimum: 1
                        type: integer
                      groups:
                        description: Groups are those of which an approver must be
                          in one. Without any, whoever may resume counts.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      notCreator:
                        description: NotCreator keeps whoever created a rollout from
                          approving it.
                        type: boolean
                    type: object
                  freezes:
                    description: Freezes are the times in which no batch starts.
                    items:
                      description: Freeze is a time in which no batch starts. It has
                        a schedule and a duration, or else from and until.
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
                          description: TimeZone is a name such as Europe/Berlin. It
                            defaults to UTC.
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
                  requirePlan:
                    description: RequirePlan refuses a rollout or a resize that is
                      looser than the policy's plan.
                    type: boolean
                type: object
              selector:
                description: Selector matches a workload's own labels. An empty one
                  matches all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            required:
            - selector
            type: object
          status:
            default:
              observedGeneration: 0
            description: The default keeps kstatus from reading a policy that no controller
              has seen as being in force.
            properties:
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
              observedGeneration:
                format: int64
                type: integer
              unserved:
                description: Unserved names the first 20 of them.
                items:
                  description: UnservedWorkload is a workload that cannot go in batches.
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
                    message:
                      description: Message says why, and what to change.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - kind
                  - message
                  - name
                  - namespace
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              unservedWorkloads:
                description: UnservedWorkloads counts those among them that cannot
                  go in batches.
                format: int32
                type: integer
              workloads:
                description: Workloads counts those whose plan is this policy's.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
