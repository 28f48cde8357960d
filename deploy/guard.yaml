# Keeps other writers off the fields that a rollout steers. kube-apiserver enforces it, so it holds
# while Tidegate is down. Keep it installed for as long as anything has the label tidegate.dev/hold.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-hold
  annotations: {helm.sh/resource-policy: keep}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: tidegate.dev/hold, operator: Exists}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [apps.kruise.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [clonesets]
      - apiGroups: [tidegate.dev]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [sidecarsets, placements]
  matchConditions:
    - name: held
      expression: "has(oldObject.metadata.labels) && 'tidegate.dev/hold' in oldObject.metadata.labels"
    # This stops accidents, not people: whoever may write the workload may also use this name.
    - name: written-by-someone-else
      expression: "!has(dyn(request.options).fieldManager) || dyn(request.options).fieldManager != 'tidegate'"
    # The webhook has made a rollout of the write, or noted it for the hand-back.
    - name: not-intercepted
      expression: >-
        !object.metadata.?labels[?'tidegate.dev/intercept'].hasValue() ||
        !object.metadata.?annotations[?'tidegate.dev/hold'].hasValue() ||
        object.metadata.annotations[?'tidegate.dev/hold'] == oldObject.metadata.?annotations[?'tidegate.dev/hold']
  variables:
    # Each resource above needs its kind here. A test holds both against the table in internal/kind.
    - name: fields
      expression: >-
        {
        'Deployment': ['template', 'strategy', 'paused', 'minReadySeconds', 'progressDeadlineSeconds'],
        'StatefulSet': ['template', 'updateStrategy'],
        'DaemonSet': ['template', 'updateStrategy'],
        'CloneSet': ['template', 'updateStrategy'],
        'SidecarSet': ['selector', 'namespaceSelector', 'containers', 'initContainers', 'volumes', 'imagePullSecrets',
        'updateStrategy'],
        'Placement': ['manifests', 'overrides', 'clusterSelector', 'applyStrategy', 'strategy']
        }[request.kind.kind]
    # OpenKruise's webhook adds an empty inPlaceUpdateStrategy to every write in v1alpha1, also to one that only scales.
    - name: onlyDefaulted
      expression: >-
        request.kind.kind != 'CloneSet' ? [] : ['updateStrategy'].filter(f,
        dyn(object.spec)[?f].hasValue() && dyn(oldObject.spec)[?f].hasValue() &&
        dyn(oldObject.spec)[f].all(k, k in dyn(object.spec)[f]) &&
        dyn(object.spec)[f].all(k, dyn(object.spec)[f][k] == dyn(oldObject.spec)[f][?k].orValue(dyn({}))))
    - name: changed
      expression: >-
        variables.fields.filter(f, dyn(object.spec)[?f] != dyn(oldObject.spec)[?f] && !(f in variables.onlyDefaulted))
        .map(f, 'spec.' + f) +
        ['tidegate.dev/hold']
        .filter(k, object.metadata.?labels[?k] != oldObject.metadata.?labels[?k])
        .map(k, 'the label ' + k) +
        ['tidegate.dev/hold', 'tidegate.dev/held-by']
        .filter(k, object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
        .map(k, 'the annotation ' + k)
  validations:
    - expression: size(variables.changed) == 0
      reason: Forbidden
      message: A Tidegate rollout holds this object. Let it finish or abort it.
      messageExpression: >-
        'Rollout ' + oldObject.metadata.?annotations[?'tidegate.dev/held-by'].orValue('(unknown)') + ' holds ' +
        request.kind.kind + ' ' + request.name + ', so ' + variables.changed[0] + ' cannot change. ' +
        (has(dyn(object.spec).replicas) ? 'Scaling is free. ' : '') +
        'Let the rollout finish or abort it; if Tidegate is down, run: tidegate release ' +
        request.namespace + '/' + request.kind.kind + '/' + request.name
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-hold
  annotations: {helm.sh/resource-policy: keep}
spec:
  policyName: tidegate-hold
  validationActions: [Deny]
---
# Keeps a write that the webhook has not seen from undoing a route's split.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-route
  annotations: {helm.sh/resource-policy: keep}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: tidegate.dev/hold, operator: Exists}
    resourceRules:
      - apiGroups: [gateway.networking.k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [httproutes, grpcroutes]
  matchConditions:
    - name: held
      expression: "oldObject.metadata.?annotations[?'tidegate.dev/hold'].hasValue()"
    - name: written-by-someone-else
      expression: "!has(dyn(request.options).fieldManager) || dyn(request.options).fieldManager != 'tidegate'"
  variables:
    - name: hold
      expression: "object.metadata.?annotations[?'tidegate.dev/hold'].orValue('')"
  validations:
    # The webhook changes the hold whenever it passes a change of the rules.
    - expression: >-
        object.metadata.?labels[?'tidegate.dev/hold'].hasValue() && variables.hold != '' &&
        (dyn(object.spec).?rules == dyn(oldObject.spec).?rules ||
        variables.hold != oldObject.metadata.annotations['tidegate.dev/hold'])
      reason: Forbidden
      message: A Tidegate rollout is shifting the requests of this route. Let it finish or abort it.
      messageExpression: >-
        'Rollout ' + oldObject.metadata.annotations[?'tidegate.dev/held-by'].orValue('(unknown)') +
        ' is shifting the requests of ' + request.kind.kind + ' ' + request.name +
        ', and the webhook of Tidegate has not answered, so the rules cannot change. ' +
        'Let the rollout finish or abort it; if Tidegate is down, run tidegate release for its Deployment.'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-route
  annotations: {helm.sh/resource-policy: keep}
spec:
  policyName: tidegate-route
  validationActions: [Deny]
---
# Keeps Kubernetes from emptying a ReplicaSet that a route sends requests to, as a scale-in would a small canary's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-last-pod
  annotations: {helm.sh/resource-policy: keep}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: tidegate.dev/traffic, operator: Exists}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [replicasets]
  matchConditions:
    - name: empties-it
      expression: "object.spec.replicas == 0 && oldObject.spec.replicas > 0"
  validations:
    # A Deployment may still be scaled to 0.
    - expression: "object.metadata.?annotations[?'deployment.kubernetes.io/desired-replicas'].orValue('') == '0'"
      reason: Forbidden
      message: A Tidegate rollout sends requests to this ReplicaSet, so its last pod stays until they have moved.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-last-pod
  annotations: {helm.sh/resource-policy: keep}
spec:
  policyName: tidegate-last-pod
  validationActions: [Deny]
