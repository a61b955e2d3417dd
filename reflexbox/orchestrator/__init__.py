"""The server: sessions, tools, runtimes, the store and the queue. It never holds the model key."""
