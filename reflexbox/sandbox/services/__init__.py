"""The databases and queues that run beside the app, and their data."""
