"""Budgeted, cited digests of the memory."""
