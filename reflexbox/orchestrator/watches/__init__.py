"""Watches: things that happen in an app and start an agent run, with nobody looking."""
