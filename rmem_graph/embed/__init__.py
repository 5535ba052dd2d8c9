"""The embedding model: naming it, preparing it and running it."""
