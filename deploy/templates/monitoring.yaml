{{- $self := dict "root" . "component" "metrics" }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
# Redis has no port of this name, so it is no target.
apiVersion: v1
kind: Service
metadata:
  {{- include "tidegate.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tidegate}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "tidegate.metadata" (merge (dict "labels" .labels) $self) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "tidegate.selector" $self | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "tidegate.metadata" (merge (dict "labels" .labels "name" "tidegate") $self) | nindent 2 }}
spec:
  {{- $.Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
