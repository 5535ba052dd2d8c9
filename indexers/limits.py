"""Limits on input. Each is far above real use and is listed in docs/reliability.md."""

MAX_FILE_BYTES = 8_000_000
MAX_LINE_CHARS = 50_000
MAX_NESTING = 32
MAX_YAML_ALIASES = 16
MAX_FRONTMATTER_CHARS = 100_000
MAX_TITLE_CHARS = 200
