---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: bindings.tidegate.dev
spec:
  group: tidegate.dev
  names:
    categories:
    - tidegate
    kind: Binding
    listKind: BindingList
    plural: bindings
    shortNames:
    - tbi
    singular: binding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .spec.revision
      name: Revision
      type: string
    - jsonPath: .status.conditions[?(@.type=='Applied')].status
      name: Applied
      type: string
    - jsonPath: .status.conditions[?(@.type=='Available')].status
      name: Available
      type: string
    - jsonPath: .status.failed
      name: Failed
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Binding is one placement in one cluster. Tidegate alone writes
          it. Its name is placement.cluster.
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
            description: BindingSpec says what the cluster should have.
            properties:
              applyStrategy:
                description: ApplyStrategy says how objects are written to a member.
                properties:
                  force:
                    description: Force takes over an object that someone else has
                      made.
                    type: boolean
                type: object
              cluster:
                maxLength: 63
                pattern: ^[^.]+$
                type: string
              overrides:
                description: Overrides has the indexes of the revision's overrides
                  that select the cluster.
                items:
                  format: int32
                  type: integer
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
              placement:
                maxLength: 63
                type: string
              revision:
                pattern: ^[0-9a-f]{16}$
                type: string
              state:
                description: BindingState says whether a cluster is chosen, and whether
                  it has had its turn.
                enum:
                - Scheduled
                - Bound
                - Unscheduled
                type: string
            required:
            - cluster
            - placement
            - state
            type: object
          status:
            default:
              observedGeneration: 0
            description: BindingStatus says what the cluster has.
            properties:
              availableImages:
                additionalProperties:
                  type: string
                description: AvailableImages has those with which the cluster was
                  last available.
                type: object
              cause:
                description: Cause is one word for why the cluster is unreachable
                  or a workload is not ready, where that is known.
                type: string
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
              failed:
                description: Failed is true if the override or the apply failed.
                type: boolean
              images:
                additionalProperties:
                  type: string
                description: Images has the images of the workloads as they were last
                  applied, with overrides, by Kind/workload/container.
                type: object
              kept:
                description: Kept lists what is no longer placed in the cluster, and
                  was left there because it holds data or asks to stay.
                items:
                  description: PlacedObject is an object in a member. Its UID, generation
                    and hashes describe the last apply, if any.
                  properties:
                    apiVersion:
                      type: string
                    cause:
                      description: Cause is ClaimsForbidden for an object that is
                        kept because the cluster's claims could not be listed.
                      type: string
                    fields:
                      description: Fields is the hash of the set of fields that Tidegate
                        then owned.
                      type: string
                    generation:
                      format: int64
                      type: integer
                    hash:
                      description: Hash is that of the manifest with its overrides.
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    uid:
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              objects:
                description: Objects lists all that may be in the cluster, except
                  what is kept.
                items:
                  description: PlacedObject is an object in a member. Its UID, generation
                    and hashes describe the last apply, if any.
                  properties:
                    apiVersion:
                      type: string
                    cause:
                      description: Cause is ClaimsForbidden for an object that is
                        kept because the cluster's claims could not be listed.
                      type: string
                    fields:
                      description: Fields is the hash of the set of fields that Tidegate
                        then owned.
                      type: string
                    generation:
                      format: int64
                      type: integer
                    hash:
                      description: Hash is that of the manifest with its overrides.
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    uid:
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                format: int64
                type: integer
              proven:
                description: 'Proven is set once Sent has been available: it is the
                  sum of the objects'' generations when it last was.'
                format: int64
                type: integer
              retriable:
                description: Retriable is true if what is in the way is tried again
                  with no change to the placement.
                type: boolean
              sent:
                description: Sent is the last assignment that may have reached the
                  cluster. It is stored before the first write there.
                properties:
                  overrides:
                    description: Overrides has the indexes of the revision's overrides
                      that select the cluster.
                    items:
                      format: int32
                      type: integer
                    maxItems: 200
                    type: array
                    x-kubernetes-list-type: atomic
                  revision:
                    pattern: ^[0-9a-f]{16}$
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must be placement.cluster
          rule: self.metadata.name == self.spec.placement + '.' + self.spec.cluster
    served: true
    storage: true
    subresources:
      status: {}
