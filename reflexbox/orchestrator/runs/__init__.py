"""The agent's conversations and runs: their tables, their life cycle and their queue."""
