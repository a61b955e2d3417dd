"""Sandboxes on Kubernetes. Only `cluster`, and what imports it, needs the `kubernetes` extra."""
