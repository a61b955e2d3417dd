"""The curated toolkit, as the server and the user's own Claude Code know it."""
