"""A real external MCP server: on stdio, or with a port as its argument, on HTTP."""

import os
import sys
import time
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("weather")


@server.tool()
def forecast(city: str) -> str:
    """Tomorrow's weather."""
    return f"{os.environ.get('SKY', 'Fog')} in {city}"


@server.tool()
def misbehave(how: str) -> str:
    return os._exit(1) if how == "die" else time.sleep(600)


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    Path("started").touch()
    server.run()
