"""The parts of `reflexbox review`."""
