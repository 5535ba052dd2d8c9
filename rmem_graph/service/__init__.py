"""The resident process of a project, and the client that reaches or bypasses it."""
