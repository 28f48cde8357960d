{{- $own := .Values.controller }}
{{- $notify := .Values.notifications }}
{{- $args := list (print "--webhook-listen=:" $own.webhookPort) (print "--leader-lease=" $own.leaderLease) (print "--retention=" $own.retention) }}
{{- $files := list }}
{{- $env := list }}
{{- with .Values.checks.existingSecret }}{{ $files = append $files (dict "flag" "check-secret-file" "secret" . "key" "key") }}{{ end }}
{{- with .Values.checks.prometheusTokenSecret }}{{ $files = append $files (dict "flag" "prometheus-token-file" "secret" . "key" "token") }}{{ end }}
{{- with .Values.checks.prometheusCaSecret }}{{ $files = append $files (dict "flag" "prometheus-ca-file" "secret" . "key" "ca.crt") }}{{ end }}
{{- with .Values.checks.prometheusTenant }}{{ $args = append $args (print "--prometheus-tenant=" .) }}{{ end }}
{{- with .Values.checks.prometheusTenantHeader }}{{ $args = append $args (print "--prometheus-tenant-header=" .) }}{{ end }}
{{- range $namespace, $tenant := .Values.checks.prometheusTenants }}{{ $args = append $args (print "--prometheus-tenant-of=" $namespace "=" $tenant) }}{{ end }}
{{- with $notify.existingSecret }}
{{- /* Slack's URL is a credential, so it stays out of the arguments. */}}
{{- $env = list (dict "name" "TIDEGATE_NOTIFY_URL" "valueFrom" (dict "secretKeyRef" (dict "name" . "key" "url"))) }}
{{- $args = append $args (print "--notify-format=" $notify.format) }}
{{- if eq $notify.format "json" }}{{ $files = append $files (dict "flag" "notify-secret-file" "secret" . "key" "key") }}{{ end }}
{{- end }}
{{- with $notify.urlPrefixes }}{{ $args = append $args (print "--notify-url-prefix=" (join "," .)) }}{{ end }}
{{- if or $notify.existingSecret $notify.urlPrefixes }}
{{- with $notify.dashboardUrl | default (ternary (print "https://" $.Values.ingress.host) "" $.Values.ingress.enabled) }}
{{- $args = append $args (print "--dashboard-url=" .) }}
{{- end }}
{{- end }}
{{- include "tidegate.role" (dict "root" . "component" "controller" "args" $args "files" $files "env" $env "ports" (list (dict "name" "webhook" "port" $own.webhookPort))) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tidegate.metadata" (dict "root" . "component" "controller" "name" "tidegate-webhook") | nindent 2 }}
spec:
  selector:
    {{- include "tidegate.selector" (dict "component" "controller") | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
# The leader fills it in. It is made here so that the controller needs no right to create one, and so that it goes with an uninstall.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "tidegate.metadata" (dict "root" . "component" "controller" "name" "tidegate-webhook" "clusterWide" true) | nindent 2 }}
