{{- range $component := list "api" "manager" }}
{{- $own := index $.Values $component }}
{{- $labels := printf "%s\napp.kubernetes.io/component: %s" (include "tapestry.labels" $) $component }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "tapestry.selector" $) $component }}
{{- $scheme := $own.tlsSecret | empty | ternary "HTTP" "HTTPS" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tapestry-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tapestry-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      {{- /* Without it, kubectl exec and logs go to a container that a service mesh has put first. */}}
      {{- $annotations := dict "kubectl.kubernetes.io/default-container" "tapestry" }}
      annotations: {{- merge (dict) ($own.podAnnotations | default dict) $annotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: tapestry-{{ $component }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        {{- if eq (include "tapestry.podUser" $) "fixed" }}
        runAsUser: 65532
        runAsGroup: 65532
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
        {{- end }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with index $own $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: tapestry
          image: {{ include "tapestry.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [serve]
          env:
            {{- include "tapestry.env.common" $ | trim | nindent 12 }}
            {{- include (print "tapestry.env." $component) $ | trim | nindent 12 }}
            {{- with $.Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # Start-up waits up to 10 s for Postgres, and runs the migrations, before it listens.
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $component "api" }}
          # Goes on serving until the Service has dropped this pod.
          lifecycle:
            preStop:
              sleep: {seconds: 3}
          {{- end }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- if or $own.tlsSecret $.Values.extraVolumes }}
          volumeMounts:
            {{- if $own.tlsSecret }}
            - {name: tls, mountPath: /etc/tapestry/tls, readOnly: true}
            {{- end }}
            {{- with $.Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- with $own.tlsSecret }}
        - name: tls
          secret: {secretName: {{ . | quote }}}
        {{- end }}
        {{- with $.Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tapestry-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  # The API is unready while Postgres is away, which must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: tapestry-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with ($own.service).annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {{- $selector | nindent 4 }}
  {{- if eq $component "api" }}
  type: {{ $own.service.type }}
  ports:
    - {name: {{ lower $scheme }}, port: {{ $own.service.port }}, targetPort: http}
  {{- else }}
  # Only for finding the pods to scrape.
  clusterIP: None
  ports:
    - {name: http, port: 8080, targetPort: http}
  {{- end }}
{{- end }}
