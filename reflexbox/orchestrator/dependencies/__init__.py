"""Installs what a project depends on, away from its session, and keeps the result for the next one."""
