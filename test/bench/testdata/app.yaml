# A Deployment as a chart makes one. It is a Go template for an app of apps_test.go.
{{- define "selector" }}{app.kubernetes.io/name: {{ .Name }}, app.kubernetes.io/instance: {{ .Name }}-prod}{{ end }}
{{- define "labels" }}{app.kubernetes.io/name: {{ .Name }}, app.kubernetes.io/instance: {{ .Name }}-prod,
          app.kubernetes.io/version: "{{ .Version }}", app.kubernetes.io/part-of: {{ .Namespace }},
          app.kubernetes.io/managed-by: Helm, helm.sh/chart: {{ .Name }}-{{ .Version }}, team: {{ .Team }}}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: {{ .Namespace }}
  name: {{ .Name }}
  labels: {{ template "labels" . }}
  annotations:
    meta.helm.sh/release-name: {{ .Name }}-prod
    meta.helm.sh/release-namespace: {{ .Namespace }}
spec:
  replicas: {{ .Replicas }}
  selector: {matchLabels: {{ template "selector" . }}}
  strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}
  template:
    metadata:
      labels: {{ template "labels" . }}
      annotations:
        checksum/config: "{{ .Hex 64 }}"
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      serviceAccountName: {{ .Name }}
      securityContext: {runAsNonRoot: true, runAsUser: {{ .Number 9000 }}, seccompProfile: {type: RuntimeDefault}}
      tolerations: [{key: pool, value: {{ .Team }}, effect: NoSchedule}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway,
           labelSelector: {matchLabels: {{ template "selector" . }}}}
      containers:
        - name: app
          image: {{ .Image }}
          args: [serve, --config=/etc/{{ .Name }}/config.yaml, --{{ .Word }}={{ .Word }}]
          ports: [{name: http, containerPort: {{ .Number 9000 }}}, {name: metrics, containerPort: 9090}]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: LOG_LEVEL, value: info}
            - {name: OTEL_SERVICE_NAME, value: {{ .Name }}}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.telemetry.svc.cluster.local:4317"}
            {{- range .Dependencies }}
            - {name: {{ upper . }}_URL, value: "http://{{ . }}.{{ $.Word }}.svc.cluster.local:{{ $.Number 9000 }}"}
            - {name: {{ upper . }}_{{ upper $.Word }}, value: "{{ $.Number 9000 }}"}
            - {name: {{ upper . }}_TOKEN, valueFrom: {secretKeyRef: {name: {{ $.Name }}-{{ . }}, key: token}}}
            {{- end }}
          resources:
            requests: {cpu: {{ .Number 900 }}m, memory: {{ .Number 900 }}Mi}
            limits: {memory: 1Gi}
          readinessProbe: {httpGet: {path: /{{ .Word }}/ready, port: http}, periodSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 3}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/{{ .Name }}, readOnly: true}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            - {name: logs, mountPath: /var/log/{{ .Name }}}
        - name: logs
          image: registry.example.com/platform/log-shipper:3.{{ .Number 4 }}.0
          env: [{name: LOG_STREAM, value: {{ .Namespace }}/{{ .Name }}}]
          resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 64Mi}}
          volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]
      volumes:
        - {name: config, configMap: {name: {{ .Name }}-config}}
        - {name: tls, secret: {secretName: {{ .Name }}-tls}}
        - {name: logs, emptyDir: {sizeLimit: 1Gi}}
