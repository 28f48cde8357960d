{{- if eq .Values.redis.mode "bundled" }}
{{- $own := .Values.redis.bundled }}
{{- $self := dict "root" . "component" "redis" }}
# It is only a cache, so there is one, and it keeps nothing on disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tidegate.metadata" $self | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "tidegate.selector" $self | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tidegate.selector" $self | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- include "tidegate.pullSecrets" . | nindent 6 }}
      {{- with $own.runAsUser }}
      securityContext: {runAsUser: {{ int64 . }}}
      {{- end }}
      {{- range $key := list "nodeSelector" "tolerations" }}
      {{- with get $own $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: redis
          image: {{ quote $own.image }}
          command: [valkey-server]
          args: [--port, "6379", --save, "", --appendonly, "no", --maxmemory, {{ $own.maxMemory }}, --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ .Values.redis.existingSecret | default "tidegate-redis" | quote }}, key: password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
          livenessProbe:
            tcpSocket: {port: redis}
          resources:
            {{- toYaml $own.resources | nindent 12 }}
          {{- include "tidegate.restricted" . | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tidegate.metadata" $self | nindent 2 }}
spec:
  selector:
    {{- include "tidegate.selector" $self | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tidegate.metadata" $self | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "tidegate.selector" $self | nindent 6 }}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tidegate}
      ports:
        - port: 6379
{{- if not .Values.redis.existingSecret }}
---
{{ include "tidegate.randomSecret" (dict "root" . "component" "redis" "name" "tidegate-redis" "key" "password") }}
{{- end }}
{{- end }}
