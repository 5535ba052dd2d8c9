"""Changing a project's notes: the journal, the todos, the stage files and the wiki."""
