# `kubectl apply -k deploy/kubernetes`, after the steps in docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reflexbox
resources: [namespace.yaml, access.yaml, network.yaml, orchestrator.yaml, worker.yaml, redis.yaml]

images:
  - name: reflexbox-server
    newName: registry.example.com/team/reflexbox-server
    newTag: "0.1.0"

# Any setting of docs/reference/settings.md, for the orchestrators and the workers.
configMapGenerator:
  - name: settings
    literals:
      - REFLEXBOX_KUBERNETES_REGISTRY=registry.example.com/team
      - REFLEXBOX_PUBLIC_URL=http://localhost:3099

secretGenerator:
  - name: secrets
    envs: [secrets.env]
