"""Changing several files as one: locked, crash-safe, and keeping each file's encoding."""
