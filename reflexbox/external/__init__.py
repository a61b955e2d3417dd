"""The user's other MCP servers, which run outside the sandbox."""
