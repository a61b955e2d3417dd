"""Sessions: each binds one sandbox to its owner, grants and app."""
