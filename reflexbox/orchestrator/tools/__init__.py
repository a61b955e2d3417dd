"""The tools, by subject. Every module here is loaded into the tool table."""
