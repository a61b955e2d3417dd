# Has the model key, and neither a service account nor the store.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: reflexbox, app.kubernetes.io/component: worker }
    spec:
      terminationGracePeriodSeconds: 120 # to finish its runs
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: reflexbox-server
          command: [reflexbox, worker]
          envFrom: [{ configMapRef: { name: settings } }]
          env:
            - { name: REFLEXBOX_URL, value: "http://orchestrator:3099" }
            - name: ANTHROPIC_API_KEY
              valueFrom: { secretKeyRef: { name: secrets, key: ANTHROPIC_API_KEY, optional: true } }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: secrets, key: REDIS_PASSWORD } }
            - name: REFLEXBOX_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
