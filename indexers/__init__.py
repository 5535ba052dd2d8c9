"""Pure readers: a path and its bytes in; records, links and problems out. Start at `indexers.table`."""
