"""What may leave a sandbox, and how its ports are reached from outside."""
