"""The ways to sample a process. `watch.py` picks among them."""
