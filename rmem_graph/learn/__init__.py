"""Learning from use: reviewer traces, the review loop, and gated patches to skills."""
