# Only the orchestrators speak to the API server, and only about this namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orchestrator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: orchestrator
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, create, delete]
  # A WebSocket opens with GET; newer API servers ask for `create` as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, create, delete]
  # To say why a sandbox did not start, or was evicted.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: orchestrator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: orchestrator }
subjects:
  - { kind: ServiceAccount, name: orchestrator }
