"""What a project depends on: recognising it, installing it, and moving the result between sandboxes."""
