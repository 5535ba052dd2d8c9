"""Walks over the graph: what a record rests on, what rests on it, and what belongs together."""
