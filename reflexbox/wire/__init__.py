"""What crosses a stream between two parts of Reflexbox. Standard library only: it runs in the sandbox."""
