apiVersion: v1
kind: Namespace
metadata:
  name: reflexbox
  labels:
    pod-security.kubernetes.io/enforce: restricted
