"""Reports computed from the records: where the work stands, what happened, and what needs repair."""
