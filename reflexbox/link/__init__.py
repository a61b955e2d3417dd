"""The link: the one process that touches the user's own files and ports."""
