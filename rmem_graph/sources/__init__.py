"""Finding a project's files and keeping what was read from them current."""
