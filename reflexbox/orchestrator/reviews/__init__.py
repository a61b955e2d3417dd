"""Code reviews. SQL holds every step, and the orchestrator advances them."""
