"""All that runs inside a sandbox. It starts fast: the standard library only, and the rest on demand."""
