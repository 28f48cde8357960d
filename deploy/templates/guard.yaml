{{- if .Values.installGuard }}
{{ .Files.Get "guard.yaml" }}
{{- end }}
