---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: placements.tidegate.dev
spec:
  group: tidegate.dev
  names:
    categories:
    - tidegate
    kind: Placement
    listKind: PlacementList
    plural: placements
    shortNames:
    - tpl
    singular: placement
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .status.updatedClusters
      name: Updated
      type: integer
    - jsonPath: .status.availableClusters
      name: Available
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Placement keeps objects in the same-named namespace of several
          clusters, and moves each change through them.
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
            description: PlacementSpec says what goes to which clusters, and how fast.
            properties:
              applyStrategy:
                description: ApplyStrategy says how objects are written to a member.
                properties:
                  force:
                    description: Force takes over an object that someone else has
                      made.
                    type: boolean
                type: object
              clusterSelector:
                description: ClusterSelector picks among the clusters that admit the
                  namespace. Without one, all of them match.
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
              manifests:
                description: Manifests are whole objects of namespaced kinds.
                items:
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: a Secret would be stored here as plain text; deliver it
                    another way
                  rule: self.all(m, m.kind != 'Secret' || m.apiVersion != 'v1')
                - message: RBAC kinds cannot be placed
                  rule: self.all(m, !m.apiVersion.startsWith('rbac.authorization.k8s.io/'))
              numberOfClusters:
                description: NumberOfClusters is how many of those to use. Without
                  it, all are used.
                format: int32
                minimum: 0
                type: integer
              overrides:
                description: Overrides patch the manifests for some clusters, in order.
                items:
                  description: Override is a JSON patch of one manifest, for the clusters
                    that it selects.
                  properties:
                    clusterSelector:
                      description: ClusterSelector matches every cluster if it is
                        left out.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                    patch:
                      items:
                        description: PatchOperation is one operation of RFC 6902.
                        properties:
                          from:
                            type: string
                          op:
                            enum:
                            - add
                            - remove
                            - replace
                            - move
                            - copy
                            - test
                            type: string
                          path:
                            type: string
                          value:
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    target:
                      description: OverrideTarget names one of the manifests.
                      properties:
                        apiVersion:
                          description: APIVersion is needed only where two manifests
                            have that kind and name.
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - patch
                  - target
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
              strategy:
                description: PlacementStrategy paces a change.
                properties:
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: MaxSurge is how many more clusters may be in use
                      while the placement moves to others. It defaults to 1.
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
                    description: |-
                      MaxUnavailable is how many clusters may be changing or broken at once. It defaults to 1, and rounds down to at
                      least that.
                    maxLength: 4
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 1 to 1000000, or a percentage
                        from 1% to 100%
                      rule: 'type(self) == int ? self >= 1 && self <= 1000000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
                  orderBy:
                    description: OrderBy is the label whose values put the clusters
                      in order. It defaults to tidegate.dev/order.
                    maxLength: 317
                    type: string
                type: object
            required:
            - manifests
            type: object
          status:
            default:
              observedGeneration: 0
            description: PlacementStatus sums up the bindings.
            properties:
              availableClusters:
                format: int32
                type: integer
              clusters:
                description: Clusters counts the chosen clusters, and the other counts
                  are of those.
                format: int32
                type: integer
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
              failedClusters:
                format: int32
                type: integer
              observedGeneration:
                format: int64
                type: integer
              revision:
                description: 'Revision is the hash of the newest content: during a
                  rollout, that with the new images.'
                type: string
              unreachableClusters:
                format: int32
                type: integer
              updatedClusters:
                description: UpdatedClusters counts those that are available on the
                  newest revision.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name can have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
