{{- define "tapestry.image" -}}
{{ required "set image.repository to where you pushed Tapestry's image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The prefix of names outside the release's namespace. A namespace holds one installation. */}}
{{- define "tapestry.global" -}}
tapestry-{{ .Release.Namespace }}
{{- end }}

{{/* fixed or assigned. The value is absent after `helm upgrade --reuse-values` from a chart that did not have it. */}}
{{- define "tapestry.podUser" -}}
{{- $asked := .Values.podUser | default "auto" }}
{{- if eq $asked "auto" }}
{{- .Capabilities.APIVersions.Has "security.openshift.io/v1" | ternary "assigned" "fixed" }}
{{- else if has $asked (list "fixed" "assigned") }}
{{- $asked }}
{{- else }}
{{- fail (printf "podUser is %q; use auto, fixed or assigned" $asked) }}
{{- end }}
{{- end }}

{{- define "tapestry.selector" -}}
app.kubernetes.io/name: tapestry
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "tapestry.labels" -}}
{{ include "tapestry.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The match condition that keeps an admission policy to the namespaces of this installation. */}}
{{- define "tapestry.servedCondition" -}}
- name: served-by-this-installation
  expression: >-
    {{ toJson .Values.tenantNamespaces }}.exists(pattern, pattern.endsWith('*')
    ? request.namespace.startsWith(pattern.replace('*', ''))
    : request.namespace == pattern)
{{- end }}

{{/*
Takes (list ROOT FILE), and gives that rule file with its links under monitoring.manualURL. That value is absent after
`helm upgrade --reuse-values` from a chart that did not have it. Prometheus expands an annotation as a template, so a
brace is refused, like whatever would end the YAML string.
*/}}
{{- define "tapestry.rules" -}}
{{- $root := first . }}
{{- $url := $root.Values.monitoring.manualURL | default "" | toString }}
{{- if and $url (not (regexMatch `^https?://[^\s"\\{}]+$` $url)) }}
{{- fail (printf "monitoring.manualURL is %q; use the http or https URL of the folder docs" $url) }}
{{- end }}
{{- $link := printf `runbook_url: "%s/` ($url | trimSuffix "/" | default "docs") }}
{{- $root.Files.Get (last .) | replace `runbook_url: "docs/` $link }}
{{- end }}

{{/* Environment entries from a dictionary. The program takes an empty value as set, so those are left out. */}}
{{- define "tapestry.env" -}}
{{- range $name, $value := . }}
{{- if $value }}
- name: {{ $name }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list VARIABLE REFERENCE). */}}
{{- define "tapestry.secretEnv" }}
- name: {{ first . }}
  valueFrom:
    secretKeyRef:
      name: {{ required (printf "%s needs the name of a Secret" (first .)) (last .).name | quote }}
      key: {{ (last .).key | quote }}
{{- end }}

{{- define "tapestry.env.common" -}}
{{- if not .Values.tenantNamespaces }}
{{- fail "tenantNamespaces is empty; [\"*\"] serves every namespace" }}
{{- end }}
{{- include "tapestry.env" (dict
  "TAPESTRY_LISTEN" "[::]:8080"
  "TAPESTRY_POD_USER" (include "tapestry.podUser" .)
  "TAPESTRY_NAMESPACE" .Release.Namespace
  "TAPESTRY_TENANT_NAMESPACES" (join "," .Values.tenantNamespaces)
  "TAPESTRY_DEFAULT_ETCD_VERSION" .Values.etcd.defaultVersion
  "TAPESTRY_ETCD_REPOSITORIES" (join "," .Values.etcd.repositories)
  "TAPESTRY_DIAL" .Values.manager.dial
  "TAPESTRY_LOG" .Values.log.filter
  "TAPESTRY_LOG_FORMAT" .Values.log.format) }}
{{- include "tapestry.secretEnv" (list "DATABASE_URL" .Values.secrets.databaseURL) }}
{{- if (.Values.secrets.databaseListenURL).name }}
{{- $reference := merge (dict) .Values.secrets.databaseListenURL (dict "key" "database-listen-url") }}
{{- include "tapestry.secretEnv" (list "TAPESTRY_DATABASE_LISTEN_URL" $reference) }}
{{- end }}
{{- include "tapestry.secretEnv" (list "TAPESTRY_ENCRYPTION_KEY" .Values.secrets.encryptionKey) }}
{{- end }}

{{- define "tapestry.env.api" -}}
{{- include "tapestry.env" (dict "TAPESTRY_COMPONENTS" "api" "TAPESTRY_CORS_ORIGINS" (join "," .Values.api.corsOrigins)) }}
{{- if .Values.secrets.jwtSecret.name }}
{{- include "tapestry.secretEnv" (list "TAPESTRY_JWT_SECRET" .Values.secrets.jwtSecret) }}
{{- else if not .Values.oidc.issuer }}
{{- fail "set secrets.jwtSecret.name or oidc.issuer: there is no mode without authentication" }}
{{- end }}
{{- if .Values.oidc.issuer }}
{{- include "tapestry.env" (dict
  "TAPESTRY_OIDC_ISSUER" .Values.oidc.issuer
  "TAPESTRY_OIDC_AUDIENCE" .Values.oidc.audience
  "TAPESTRY_OIDC_CLIENT_ID" .Values.oidc.clientID
  "TAPESTRY_OIDC_SCOPES" (join " " .Values.oidc.scopes)
  "TAPESTRY_OIDC_GROUPS_CLAIM" .Values.oidc.groupsClaim
  "TAPESTRY_ROLE_MAP" (join "," .Values.oidc.roleMap)) }}
{{- if (.Values.secrets.oidcClientSecret).name }}
{{- $reference := merge (dict) .Values.secrets.oidcClientSecret (dict "key" "oidc-client-secret") }}
{{- include "tapestry.secretEnv" (list "TAPESTRY_OIDC_CLIENT_SECRET" $reference) }}
{{- end }}
{{- end }}
{{- if .Values.api.tlsSecret }}
{{- include "tapestry.env" (dict "TAPESTRY_TLS_CERT" "/etc/tapestry/tls/tls.crt" "TAPESTRY_TLS_KEY" "/etc/tapestry/tls/tls.key") }}
{{- end }}
{{- end }}

{{- define "tapestry.env.manager" -}}
{{- include "tapestry.env" (dict
  "TAPESTRY_COMPONENTS" "workers"
  "TAPESTRY_AGENT_IMAGE" (.Values.agentImage | default (include "tapestry.image" .))
  "TAPESTRY_INSTALL_CRDS" (toString .Values.manager.installCRDs)) }}
{{- $kubelet := (.Values.manager.pods).kubelet | default dict }}
{{- if $kubelet.enabled }}
{{- if not .Values.manager.pods.enabled }}
{{- fail "manager.pods.kubelet.enabled needs manager.pods.enabled" }}
{{- end }}
{{- include "tapestry.env" (dict "TAPESTRY_KUBELET_PORT" $kubelet.port "TAPESTRY_KUBELET_CERTIFICATE" $kubelet.certificate) }}
- name: TAPESTRY_KUBELET_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- end }}
{{- end }}

{{/* Takes (list ROOT COMPONENT KIND NAME NAMESPACE), and binds that role to the component's service account. */}}
{{- define "tapestry.roleBinding" -}}
{{- $root := index . 0 -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 2 }}Binding
metadata:
  name: {{ index . 3 }}
  {{- with index . 4 }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "tapestry.labels" $root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 2 }}
  name: {{ index . 3 }}
subjects:
  - kind: ServiceAccount
    name: tapestry-{{ index . 1 }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
