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
