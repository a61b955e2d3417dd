"""Reflexbox: a sandbox orchestrator for AI debugging."""
