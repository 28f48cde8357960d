{{/* The url and the files with which both roles reach Redis, as YAML. */}}
{{- define "tidegate.redis" -}}
{{- $redis := .Values.redis }}
{{- $external := $redis.external }}
{{- if eq $redis.mode "bundled" }}
url: redis://tidegate-redis.{{ .Release.Namespace }}.svc:6379
files:
  - {flag: redis-password-file, secret: {{ $redis.existingSecret | default "tidegate-redis" | quote }}, key: password}
{{- else if eq $redis.mode "external" }}
{{- $host := first $external.addresses | required "redis.external.addresses needs a host:port, because redis.mode is external" }}
{{- $url := print (ternary "rediss://" "redis://" $external.tls) }}
{{- if $external.sentinel.masterName }}
{{- $url = print $url $host "/" (int $external.database) "?master_name=" (urlquery $external.sentinel.masterName) }}
{{- range rest $external.addresses }}{{ $url = print $url "&addr=" (urlquery .) }}{{ end }}
{{- with $external.username }}{{ $url = print $url "&username=" (urlquery .) }}{{ end }}
{{- else }}
{{- if rest $external.addresses }}{{ fail "several redis.external.addresses are Sentinels, so set redis.external.sentinel.masterName" }}{{ end }}
{{- with $external.username }}{{ $url = print $url (urlquery .) "@" }}{{ end }}
{{- $url = print $url $host "/" (int $external.database) }}
{{- end }}
url: {{ quote $url }}
files:
  {{- with $redis.existingSecret }}
  - {flag: redis-password-file, secret: {{ quote . }}, key: password}
  {{- end }}
  {{- with $external.sentinel.existingSecret }}
  - {flag: redis-sentinel-password-file, secret: {{ quote . }}, key: password}
  {{- end }}
  {{- with $external.caSecret }}
  - {flag: redis-ca-file, secret: {{ quote . }}, key: ca.crt}
  {{- end }}
{{- end }}
{{- end }}
