"""The images that sandboxes run on: their recipes, and the builder that makes them on first use."""
