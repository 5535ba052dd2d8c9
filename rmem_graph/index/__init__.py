"""Chunks, keywords and vectors: stored in LanceDB, searched from memory."""
