"""What coding agents call: hooks, the MCP server and their installation. No imports here: hooks must start quickly."""
