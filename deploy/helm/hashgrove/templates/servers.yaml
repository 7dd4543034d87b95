{{- range $role := list "front" "worker" }}
{{- $own := index $.Values $role }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- include "hashgrove.labels" $ | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  serviceName: {{ $.Release.Name }}
  # After a failover, no server is ready until all have started.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "hashgrove.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "hashgrove.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      nodeSelector: {{ toJson $own.nodeSelector }}
      tolerations: {{ toJson $own.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hashgrove.labels" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: hashgrove
          image: {{ required "image is required" $.Values.image | quote }}
          args:
            - serve
            - --data=/data
            - --config=/etc/hashgrove/config/config.toml
            - --role={{ $role }}
            {{- if eq $role "worker" }}
            - --backend={{ $own.backend }}
            {{- end }}
          env:
            - name: HASHGROVE_DATABASE
              valueFrom:
                secretKeyRef: { name: {{ required "database.secret is required" $.Values.database.secret | quote }}, key: url }
            {{- if $.Values.database.caSecret }}
            - { name: PGSSLROOTCERT, value: /etc/hashgrove/database/ca.crt }
            {{- end }}
            {{- if eq $role "front" }}
            - { name: NVIDIA_VISIBLE_DEVICES, value: void }
            {{- end }}
          ports:
            - { name: metrics, containerPort: 9464 }
            {{- if eq $role "front" }}
            - { name: grpc, containerPort: 50051 }
            {{- end }}
          startupProbe: { grpc: { port: 50052, service: liveness }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { grpc: { port: 50052, service: liveness }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { grpc: { port: 50052, service: readiness }, periodSeconds: 3, timeoutSeconds: 2 }
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /etc/hashgrove/config, readOnly: true }
            {{- if eq $role "front" }}
            - { name: tls, mountPath: /etc/hashgrove/tls, readOnly: true }
            {{- if $.Values.maker.secret }}
            - { name: maker, mountPath: /etc/hashgrove/maker, readOnly: true }
            {{- end }}
            {{- end }}
            {{- if $.Values.database.caSecret }}
            - { name: database, mountPath: /etc/hashgrove/database, readOnly: true }
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ $.Release.Name | quote }} } }
        {{- if eq $role "front" }}
        - { name: tls, secret: { secretName: {{ required "tls.secret is required" $.Values.tls.secret | quote }}, defaultMode: 288 } }
        {{- with $.Values.maker.secret }}
        - { name: maker, secret: { secretName: {{ quote . }}, defaultMode: 288 } }
        {{- end }}
        {{- end }}
        {{- with $.Values.database.caSecret }}
        - { name: database, secret: { secretName: {{ quote . }} } }
        {{- end }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: { requests: { storage: {{ quote $.Values.storage.size }} } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- include "hashgrove.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ $own.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "hashgrove.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
