# A sandbox needs no network: all its traffic crosses the exec stream. `reflexbox doctor` tells whether this holds.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sandboxes
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: sandbox }
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: redis }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [orchestrator, worker] }
      ports: [{ port: 6379 }]
