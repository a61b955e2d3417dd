"""One module per command, named after it and loaded only when it is typed."""
