{{- $v := .Values }}
{{- if not (or $v.auth.tokens.enabled $v.auth.oidc.issuer $v.auth.oidc.issuers) }}
{{- fail "nobody could sign in: set auth.oidc.issuer, auth.oidc.issuers or auth.tokens.enabled" }}
{{- end }}
{{- if and (or $v.auth.oidc.clientId $v.auth.oidc.groups) (not $v.auth.oidc.issuer) }}
{{- fail "auth.oidc.clientId and auth.oidc.groups need auth.oidc.issuer" }}
{{- end }}
{{- if and $v.auth.oidc.existingSecret (not $v.auth.oidc.clientId) }}
{{- fail "auth.oidc.existingSecret needs auth.oidc.clientId" }}
{{- end }}
{{- range $v.auth.withdrawn }}
{{- if regexMatch "^eyJ[^.]*[.][^.]+[.][^.]+$" (.token | default "") }}
{{- fail "auth.withdrawn has a whole token; give its ID, which `tidegate token id` prints" }}
{{- end }}
{{- end }}
{{- if and $v.checks.urlPrefixes (not $v.checks.existingSecret) }}
{{- fail "HTTP checks are signed, so checks.urlPrefixes needs checks.existingSecret" }}
{{- end }}
{{- if and $v.redis.external.addresses (eq $v.redis.mode "bundled") }}
{{- fail "redis.external.addresses would be passed over: set redis.mode to external" }}
{{- end }}
{{- if and $v.redis.external.caSecret (not $v.redis.external.tls) }}
{{- fail "redis.external.caSecret needs redis.external.tls" }}
{{- end }}
{{- /* Tidegate drops a line end, and the bundled Redis would keep it. */}}
{{- if and $v.redis.existingSecret (eq $v.redis.mode "bundled") }}
{{- if lookup "v1" "Secret" .Release.Namespace $v.redis.existingSecret | dig "data" "password" "" | b64dec | regexMatch "^\uFEFF|[\r\n]$" }}
{{- fail "the password in redis.existingSecret has a line end or a byte order mark; make that Secret with --from-literal" }}
{{- end }}
{{- end }}

{{- /* An old CRD would silently drop the fields that a new controller writes. */}}
{{- if $v.checkCRDs }}
{{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
{{- $ours := $.Files.Get $path | fromYaml }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $ours.metadata.name }}
{{- if ne (toJson .spec.versions) (toJson $ours.spec.versions) }}
{{- fail (print "the cluster's CRD " .metadata.name " is of another release. To upgrade, first run: kubectl apply --server-side --force-conflicts -f deploy/crds. To go back to an older release, keep the newer CRDs and set checkCRDs=false") }}
{{- end }}
{{- else }}
{{- /* Only an install adds CRDs. With no cluster to ask, as in helm template, every lookup is empty. */}}
{{- if and $.Release.IsUpgrade (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "rollouts.tidegate.dev") }}
{{- fail (print "the cluster lacks the CRD " $ours.metadata.name ". First run: kubectl apply --server-side --force-conflicts -f deploy/crds") }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
