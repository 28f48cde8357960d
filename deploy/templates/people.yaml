{{- /* Roles for people who use kubectl. docs/security.md says what each kind lets them do. */}}
{{- $read := list "get" "list" "watch" }}
{{- $write := list "create" "update" "patch" "delete" "deletecollection" }}
{{- range $role, $rule := dict
  "view" (list $read "rollouts" "rolloutgroups" "rolloutpolicies" "sidecarsets" "standbypools" "standbypools/scale" "placements" "bindings")
  "edit" (list $write "rollouts" "rolloutgroups" "sidecarsets" "standbypools" "standbypools/scale")
  "admin" (list $write "placements" "rolloutpolicies") }}
{{- $labels := dict (print "rbac.authorization.k8s.io/aggregate-to-" $role) (toString $.Values.aggregateRoles) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "tidegate.metadata" (dict "root" $ "component" "people" "name" (print "tidegate-" $role) "clusterWide" true "labels" $labels) | nindent 2 }}
rules:
  - {apiGroups: [tidegate.dev], resources: [{{ rest $rule | join ", " }}], verbs: [{{ first $rule | join ", " }}]}
{{- end }}
