"""The explorer: one page, served by the service or exported whole."""
