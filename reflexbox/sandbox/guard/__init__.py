"""The guard that steers shell commands toward the toolkit. It is a habit aid, not a security boundary."""
