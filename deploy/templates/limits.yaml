{{- /* Limits that RBAC cannot express. */}}
{{- $account := print "system:serviceaccount:" .Release.Namespace ":tidegate-" }}
{{- define "tidegate.policy" }}
{{- $metadata := include "tidegate.metadata" (dict "root" .root "component" "limits" "name" .name "clusterWide" true) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- $metadata | nindent 2 }}
spec: {policyName: {{ .name }}, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- $metadata | nindent 2 }}
{{- end }}

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-dry-runs") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [podtemplates]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username in ['{{ $account }}api', '{{ $account }}controller']
  validations:
    - expression: request.dryRun
      reason: Forbidden
      message: Tidegate makes pod templates only in dry runs.

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-kubeconfigs") }}
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username == '{{ $account }}api'
  validations:
    - expression: object.type == 'Opaque' && object.metadata.name.startsWith('cluster-')
      reason: Forbidden
      message: The only Secrets that Tidegate's API makes are members' kubeconfigs.

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-intercepts") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [DELETE], resources: [replicasets]}
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [CREATE], resources: [rollouts]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username == '{{ $account }}controller'
  validations:
    - expression: object != null || oldObject.spec.replicas == 0
      reason: Forbidden
      message: Tidegate deletes only ReplicaSets that ask for no pod.
    - expression: object == null || has(object.spec.templateChange) || has(object.spec.group)
      reason: Forbidden
      message: Tidegate's controller makes Rollouts only for intercepted changes and the members of groups.

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-placement-rollouts") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [rollouts]}
  matchConditions:
    - name: of-a-placement
      expression: "(object == null ? oldObject : object).spec.target.kind == 'Placement'"
    # Deleting a live rollout aborts it.
    - name: steers
      expression: "object == null ? !oldObject.?status.?finishedAt.hasValue() : oldObject == null || object.spec != oldObject.spec"
  variables:
    - name: placement
      expression: "authorizer.group('tidegate.dev').resource('placements').namespace(request.namespace).name((object == null ? oldObject : object).spec.target.name)"
  validations:
    # The namespace controller may only delete. A third check would pass CEL's limit on cost.
    - expression: "variables.placement.check('update').allowed() || variables.placement.check(object == null ? 'delete' : 'patch').allowed()"
      reason: Forbidden
      message: A rollout of a Placement changes other clusters, so it needs the right to update that Placement.

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-placement-groups") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [rolloutgroups]}
  matchConditions:
    - name: has-a-placement
      expression: "(object == null ? oldObject : object).spec.members.exists(m, m.target.kind == 'Placement')"
    - name: steers
      expression: "object == null ? !oldObject.?status.?finishedAt.hasValue() : oldObject == null || object.spec != oldObject.spec"
  variables:
    # A check for each of them would pass CEL's limit on cost.
    - name: placements
      expression: authorizer.group('tidegate.dev').resource('placements').namespace(request.namespace)
  validations:
    - expression: "variables.placements.check('update').allowed() || variables.placements.check(object == null ? 'delete' : 'patch').allowed()"
      reason: Forbidden
      message: A group with a Placement changes other clusters, so it needs the right to update the namespace's Placements.

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-members") }}
spec:
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: tidegate.dev/group, operator: Exists}
    resourceRules:
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [UPDATE], resources: [rollouts]}
  matchConditions:
    # This stops accidents. The controller takes a member's plan from its group, whatever the Rollout says.
    - name: written-by-someone-else
      expression: "!has(dyn(request.options).fieldManager) || dyn(request.options).fieldManager != 'tidegate'"
    - name: has-not-ended
      expression: "has(oldObject.spec.group) && !oldObject.?status.?finishedAt.hasValue()"
  validations:
    - expression: >-
        ['batches', 'maxSurge', 'maxUnavailable', 'progressDeadlineSeconds', 'onFailure', 'prewarm', 'keepWarm']
        .all(f, dyn(object.spec)[?f] == dyn(oldObject.spec)[?f])
      reason: Forbidden
      message: A member of a group is steered through its RolloutGroup.
      messageExpression: "'This rollout is a member of RolloutGroup ' + oldObject.spec.group + ', so change the plan there.'"

{{- include "tidegate.policy" (dict "root" . "name" "tidegate-services") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [services]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username == '{{ $account }}controller'
  validations:
    - expression: >-
        (oldObject == null ? object : oldObject).metadata.?labels[?'tidegate.dev/traffic'].hasValue() &&
        (object == null || (object.spec.type == 'ClusterIP' && !has(object.spec.externalIPs)))
      reason: Forbidden
      message: Tidegate writes only the Services that it adds for revisions, which are of the type ClusterIP.
