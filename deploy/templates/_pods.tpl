{{/* Each of these takes a dict with root and component. Names are fixed, because a cluster has one Tidegate. */}}

{{- define "tidegate.selector" -}}
app.kubernetes.io/name: tidegate
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "tidegate.metadata" -}}
name: {{ .name | default (print "tidegate-" .component) }}
{{- if not .clusterWide }}
namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
labels:
  {{- include "tidegate.selector" . | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "tidegate.restricted" -}}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "tidegate.pullSecrets" -}}
{{- with .Values.image.pullSecrets -}}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/*
A role's account, Deployment and budget. It also takes args, env, ports, https, and files: each
has a flag, and the key of a secret or a configMap, which is mounted for that flag to read.
With mountOnly, the flag only names the folder.
*/}}
{{- define "tidegate.role" -}}
{{- $v := .root.Values }}
{{- $own := get $v .component }}
{{- $redis := include "tidegate.redis" .root | fromYaml }}
{{- $files := concat .files ($redis.files | default list) }}
{{- $scheme := ternary "HTTPS" "HTTP" (.https | default false) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "tidegate.metadata" . | nindent 2 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tidegate.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tidegate.selector" . | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tidegate.metadata" . | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "tidegate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tidegate.selector" . | nindent 8 }}
        {{- with $own.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $own.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: tidegate-{{ .component }}
      # Service links would be variables that begin with TIDEGATE_, as flags do.
      enableServiceLinks: false
      # 5 s for the endpoints to let go, and up to 30 s to drain.
      terminationGracePeriodSeconds: 40
      {{- include "tidegate.pullSecrets" .root | nindent 6 }}
      {{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $own $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "tidegate.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: tidegate
          image: {{ print $v.image.repository ":" ($v.image.tag | default .root.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - serve
            - --roles={{ .component }}
            - --listen=:8080
            - --metrics-listen=:9090
            - --system-namespace={{ .root.Release.Namespace }}
            - --log-format={{ $v.logs.format }}
            {{- if $v.logs.requests }}
            - --log-requests
            {{- end }}
            {{- range $flag, $value := dict "redis" $redis.url "prometheus-url" $v.checks.prometheusUrl "check-url-prefix" (join "," $v.checks.urlPrefixes) }}
            {{- with $value }}
            - {{ print "--" $flag "=" . | quote }}
            {{- end }}
            {{- end }}
            {{- range $files }}
            {{- if not .mountOnly }}
            - --{{ .flag }}=/etc/tidegate/{{ .flag }}/{{ .key }}
            {{- end }}
            {{- end }}
            {{- range concat .args $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with concat (.env | default list) $own.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
            {{- range .ports }}
            - {name: {{ .name }}, containerPort: {{ .port }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            {{- toYaml $own.resources | nindent 12 }}
          {{- include "tidegate.restricted" . | nindent 10 }}
          {{- if or $files $own.extraVolumeMounts }}
          volumeMounts:
            {{- range $files }}
            - {name: {{ .flag }}, mountPath: /etc/tidegate/{{ .flag }}, readOnly: true}
            {{- end }}
            {{- with $own.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- end }}
      {{- if or $files $own.extraVolumes }}
      volumes:
        {{- range $files }}
        - name: {{ .flag }}
          {{ ternary "secret" "configMap" (hasKey . "secret") }}:
            {{ ternary "secretName" "name" (hasKey . "secret") }}: {{ .secret | default .configMap | quote }}
            items: [{key: {{ .key }}, path: {{ .key }}}]
        {{- end }}
        {{- with $own.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
{{- end }}

{{/* A Secret with one random value under key. Helm never deletes it: an upgrade may have named it as an existingSecret. */}}
{{- define "tidegate.randomSecret" -}}
{{- $stored := lookup "v1" "Secret" .root.Release.Namespace .name -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tidegate.metadata" . | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  {{ .key }}: {{ dig "data" .key "" $stored | default (randAlphaNum 64 | b64enc) | quote }}
{{- end }}
