{{- $api := .Values.api }}
{{- $oidc := .Values.auth.oidc }}
{{- $tokens := .Values.auth.tokens }}
{{- $self := dict "root" . "component" "api" }}
{{- $args := list (print "--rate-limit=" $api.rateLimit) (print "--max-streams=" (int $api.maxStreams)) }}
{{- $files := list }}
{{- range $api.corsOrigins }}{{ $args = append $args (print "--cors-origin=" .) }}{{ end }}
{{- with .Values.tracing.endpoint }}{{ $args = append $args (print "--otlp-endpoint=" .) }}{{ end }}
{{- if $tokens.enabled }}
{{- $files = append $files (dict "flag" "jwt-secret-file" "secret" ($tokens.existingSecret | default "tidegate-jwt") "key" "key") }}
{{- end }}
{{- with $api.tlsSecret }}
{{- $files = concat $files (list (dict "flag" "tls-cert-file" "secret" . "key" "tls.crt") (dict "flag" "tls-key-file" "secret" . "key" "tls.key")) }}
{{- end }}
{{- if $oidc.issuer }}
{{- $files = append $files (dict "flag" "oidc-grants-file" "configMap" "tidegate-grants" "key" "grants.yaml") }}
{{- range $flag, $value := dict "issuer" $oidc.issuer "audience" $oidc.audience "subject-claim" $oidc.subjectClaim "groups-claim" $oidc.groupsClaim "client-id" $oidc.clientId "scopes" $oidc.scopes }}
{{- with $value }}{{ $args = append $args (print "--oidc-" $flag "=" .) }}{{ end }}
{{- end }}
{{- end }}
{{- with $oidc.existingSecret }}
{{- $files = append $files (dict "flag" "oidc-client-secret-file" "secret" . "key" "client-secret") }}
{{- end }}
{{- $issuers := deepCopy ($oidc.issuers | default list) }}
{{- range $issuer := $issuers }}
{{- range $use, $client := pick $issuer "signIn" "introspection" }}
{{- with $client.existingSecret }}
{{- $folder := print "oidc-" (lower $use) "-" $issuer.name }}
{{- $files = append $files (dict "flag" $folder "mountOnly" true "secret" . "key" "client-secret") }}
{{- $_ := set $client "clientSecretFile" (print "/etc/tidegate/" $folder "/client-secret") }}
{{- end }}
{{- $_ := unset $client "existingSecret" }}
{{- end }}
{{- end }}
{{- if $issuers }}
{{- $files = append $files (dict "flag" "oidc-config" "configMap" "tidegate-issuers" "key" "issuers.yaml") }}
{{- end }}
{{- /* It is mounted while it is empty too, so that the first withdrawal needs no new pods. */}}
{{- $files = append $files (dict "flag" "withdrawals-file" "configMap" "tidegate-withdrawals" "key" "withdrawals.yaml") }}
{{- include "tidegate.role" (dict "root" . "component" "api" "args" $args "files" $files "https" (ne $api.tlsSecret "")) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tidegate.metadata" $self | nindent 2 }}
  {{- with $api.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ $api.service.type }}
  selector:
    {{- include "tidegate.selector" $self | nindent 4 }}
  ports:
    - {name: {{ ternary "https" "http" (ne $api.tlsSecret "") }}, port: {{ $api.service.port }}, targetPort: http}
{{- if and $tokens.enabled (not $tokens.existingSecret) }}
---
{{ include "tidegate.randomSecret" (dict "root" . "component" "api" "name" "tidegate-jwt" "key" "key") }}
{{- end }}
{{- if $oidc.issuer }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tidegate.metadata" (dict "root" . "component" "api" "name" "tidegate-grants") | nindent 2 }}
data:
  grants.yaml: {{ dict "groups" $oidc.groups | toYaml | quote }}
{{- end }}
{{- if $issuers }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tidegate.metadata" (dict "root" . "component" "api" "name" "tidegate-issuers") | nindent 2 }}
data:
  issuers.yaml: {{ dict "issuers" $issuers "reservedNamespaces" ($oidc.reservedNamespaces | default list) | toYaml | quote }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tidegate.metadata" (dict "root" . "component" "api" "name" "tidegate-withdrawals") | nindent 2 }}
data:
  withdrawals.yaml: {{ dict "withdrawn" (.Values.auth.withdrawn | default list) | toYaml | quote }}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "tidegate.metadata" $self | nindent 2 }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ required "ingress.enabled needs ingress.host" .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: tidegate-api, port: {number: {{ $api.service.port }}}}
{{- end }}
{{- end }}
