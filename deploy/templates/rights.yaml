{{- /* What the two accounts may do. limits.yaml narrows what RBAC cannot. */}}
{{- $api := dict "root" . "component" "api" }}
{{- $controller := dict "root" . "component" "controller" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "tidegate.metadata" (merge (dict "clusterWide" true) $api) | nindent 2 }}
rules:
  - {apiGroups: [tidegate.dev], resources: [rollouts, rolloutgroups, rolloutpolicies, sidecarsets, standbypools, placements, clusters], verbs: [get, list, create, update, delete]}
  - {apiGroups: [tidegate.dev], resources: [sidecarsets], verbs: [watch]}
  # Keeps the webhook from judging by the rules of policies what the API has judged already.
  - {apiGroups: [tidegate.dev], resources: [rolloutpolicies], verbs: [bypass]}
  - {apiGroups: [tidegate.dev], resources: [bindings], verbs: [list]}
  # Without the cache, views are made from these.
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets, controllerrevisions], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods, namespaces, nodes], verbs: [get, list]}
  - {apiGroups: [""], resources: [services, events], verbs: [list]}
  # A rollout's traffic is checked when it is created.
  - {apiGroups: [""], resources: [services], verbs: [get]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes, grpcroutes], verbs: [get]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets], verbs: [get]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list]}
  # A dry run, by which kube-apiserver validates a sidecar set.
  - {apiGroups: [""], resources: [podtemplates], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "tidegate.metadata" $api | nindent 2 }}
rules:
  # Members' kubeconfigs. The reply to any other write would show a Secret's content.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "tidegate.metadata" (merge (dict "clusterWide" true) $controller) | nindent 2 }}
rules:
  - {apiGroups: [tidegate.dev], resources: [rollouts, rolloutgroups, rolloutpolicies, sidecarsets, standbypools, placements, bindings, clusters], verbs: [get, list, watch]}
  - {apiGroups: [tidegate.dev], resources: [rollouts/status, rolloutgroups/status, rolloutpolicies/status, sidecarsets/status, standbypools/status, placements/status, bindings/status, clusters/status], verbs: [update]}
  - {apiGroups: [tidegate.dev], resources: [rollouts], verbs: [create, update, patch, delete]}
  - {apiGroups: [tidegate.dev], resources: [rolloutgroups], verbs: [update, patch, delete]}
  - {apiGroups: [tidegate.dev], resources: [rolloutpolicies], verbs: [bypass]}
  # Whether a kubectl user may override a policy.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [tidegate.dev], resources: [sidecarsets, placements], verbs: [patch]}
  - {apiGroups: [tidegate.dev], resources: [bindings], verbs: [create, update, patch, delete]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [get, list, watch, patch]}
  # Only the empty ReplicaSet of a rejected template, which Kubernetes would fill after a scale to 0.
  - {apiGroups: [apps], resources: [replicasets], verbs: [delete]}
  - {apiGroups: [apps], resources: [statefulsets/status], verbs: [patch]}
  # Where owner references are enforced, this lets a standby pod be given to its ReplicaSet or CloneSet.
  - {apiGroups: [apps], resources: [replicasets/finalizers], verbs: [update]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets/finalizers], verbs: [update]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list, watch, patch]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets/status], verbs: [patch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes, grpcroutes], verbs: [get, list, watch, patch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list]}
  # Tells when OpenKruise or Gateway API is installed.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [clonesets.apps.kruise.io, httproutes.gateway.networking.k8s.io, grpcroutes.gateway.networking.k8s.io], verbs: [watch]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  # The readiness gate that takes a pod out while its sidecar is replaced.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  # A node's kubelet version says whether it restarts a native sidecar in place. A DaemonSet's batches count nodes.
  - {apiGroups: [""], resources: [namespaces, nodes], verbs: [get, list, watch]}
  # A rollout with traffic adds a Service for each revision.
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  # StatefulSets and DaemonSets report a quota's refusal only there.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [create]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [tidegate-webhook], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies, validatingadmissionpolicybindings], resourceNames: [tidegate-hold, tidegate-route, tidegate-last-pod], verbs: [get]}
  # A placement that goes only because its CRD does leaves its objects on the members.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [placements.tidegate.dev], verbs: [get]}
  {{- if .Values.notifications.urlPrefixes }}
  # The addresses of policies' notifications.
  - {apiGroups: [""], resources: [secrets], {{ with .Values.notifications.secretNames }}resourceNames: {{ toJson . }}, {{ end }}verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "tidegate.metadata" $controller | nindent 2 }}
rules:
  # Members' kubeconfigs, and the webhook's authority.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [tidegate-webhook], verbs: [update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [tidegate], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- range $role := list $api $controller }}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "tidegate.metadata" (merge (dict "clusterWide" (eq $kind "ClusterRole")) $role) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: tidegate-{{ $role.component }}}
subjects:
  - {kind: ServiceAccount, name: tidegate-{{ $role.component }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
