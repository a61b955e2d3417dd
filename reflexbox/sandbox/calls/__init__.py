"""What the orchestrator may call: `files.read` is `async def read(box, channel, ...)` in files.py."""
