{{- /* Helm adds these to what it applies. With them here, its manifest is all that it sends. */}}
{{- define "metadata" }}
  name: web
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations:
    meta.helm.sh/release-name: {{ .Release.Name }}
    meta.helm.sh/release-namespace: {{ .Release.Namespace }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{ include "metadata" . }}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: {{ .Values.image }}
          ports: [{containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {{ include "metadata" . }}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{ include "metadata" . }}
spec:
  parentRefs: [{name: gateway}]
  rules:
    {{- range .Values.paths }}
    - matches: [{path: {value: {{ . }}}}]
      backendRefs: [{name: web, port: 80}]
    {{- end }}
