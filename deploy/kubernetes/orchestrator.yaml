# Has the service account and the store, and no model key.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orchestrator
spec:
  replicas: 2
  strategy: { type: Recreate } # two releases must not share the database
  selector:
    matchLabels: { app.kubernetes.io/component: orchestrator }
  template:
    metadata:
      labels: { app.kubernetes.io/name: reflexbox, app.kubernetes.io/component: orchestrator }
    spec:
      serviceAccountName: orchestrator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      # They share the data folder, so they share a node. With a ReadWriteMany claim, remove this.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/component: orchestrator }
      containers:
        - name: orchestrator
          image: reflexbox-server
          # Each session keeps a connection open, and some nodes allow only 1,024 files by default.
          command: [sh, -c, 'ulimit -Sn "$(ulimit -Hn)" && exec reflexbox server start --foreground']
          envFrom: [{ configMapRef: { name: settings } }]
          env:
            - { name: REFLEXBOX_RUNTIME, value: kubernetes }
            - { name: REFLEXBOX_HOST, value: 0.0.0.0 }
            - { name: REFLEXBOX_DATA_DIR, value: /data/reflexbox }
            - { name: REFLEXBOX_ALLOWED_HOSTS, value: orchestrator }
            - name: REFLEXBOX_TOKEN
              valueFrom: { secretKeyRef: { name: secrets, key: REFLEXBOX_TOKEN } }
            - name: REFLEXBOX_DATABASE_URL
              valueFrom: { secretKeyRef: { name: secrets, key: REFLEXBOX_DATABASE_URL } }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: secrets, key: REDIS_PASSWORD } }
            - name: REFLEXBOX_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
          ports: [{ name: http, containerPort: 3099 }]
          startupProbe:
            httpGet: &health { path: /healthz, port: http, httpHeaders: [{ name: Host, value: localhost }] }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe: { httpGet: *health, timeoutSeconds: 10, failureThreshold: 6 }
          readinessProbe:
            httpGet: { path: /readyz, port: http, httpHeaders: [{ name: Host, value: localhost }] }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: data } }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: orchestrator
spec:
  selector: { app.kubernetes.io/component: orchestrator }
  ports: [{ name: http, port: 3099 }]
---
# The sessions' vaults and the install caches.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 50Gi }
