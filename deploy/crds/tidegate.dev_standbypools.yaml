---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: standbypools.tidegate.dev
spec:
  group: tidegate.dev
  names:
    categories:
    - tidegate
    kind: StandbyPool
    listKind: StandbyPoolList
    plural: standbypools
    shortNames:
    - tsp
    singular: standbypool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.name
      name: Target
      type: string
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.ready
      name: Ready
      type: integer
    - jsonPath: .status.promoted
      name: Promoted
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StandbyPool keeps started pods aside, and promotes them when
          its workload needs more.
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
            description: StandbyPoolSpec says how many pods stand by for which workload.
            properties:
              replicas:
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              target:
                description: Target is a Deployment or a CloneSet in the pool's namespace.
                  It need not exist yet.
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
                - message: only a Deployment or CloneSet can have a pool
                  rule: self.kind in ['Deployment', 'CloneSet']
                - message: target is immutable
                  rule: self == oldSelf
            required:
            - replicas
            - target
            type: object
          status:
            default:
              observedGeneration: 0
            description: StandbyPoolStatus is how a pool stands.
            properties:
              cause:
                type: string
              coldStarts:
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
              countsFrom:
                description: CountsFrom is when the pool was made, or for a later
                  target when the last of its first pods was.
                format: date-time
                type: string
              failing:
                description: Failing counts the pods that cannot start or have crashed,
                  and Cause says in one word why the first is.
                format: int32
                type: integer
              lastColdStart:
                description: LastColdStart is when the newest pod in ColdStarts was
                  created.
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              promoted:
                description: Promoted and ColdStarts count the pods that the target
                  has gained since the pool was made.
                format: int32
                type: integer
              ready:
                format: int32
                type: integer
              standby:
                description: Standby counts the pool's pods, and Ready those that
                  could be promoted now.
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
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.standby
      status: {}
