"""Quality and speed, measured through the shipped code."""
