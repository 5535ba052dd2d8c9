"""Text that would be taken for a placeholder or a list repr, and the backslash that keeps it text.

`markdown.unescape` undoes the backslash before punctuation. This is the layer under it, for lines that start otherwise.
"""

import re

_MISREAD = r"""(?:(?:TODO|TBD)\.?[^\S\n]*$|\[AUTO-GENERATED|\[['"]|[^\S \t\n]+(?:[-*_`~<]|TODO|TBD|\[AUTO))"""
_UNGUARDED = re.compile(rf"(?m)^([ \t]*)(?=\\*{_MISREAD})")
_GUARDED = re.compile(rf"(?m)^([ \t]*)\\(?=\\*{_MISREAD})")


def guarded(text: str) -> str:
    return _UNGUARDED.sub(r"\1\\", text)


def verbatim(text: str) -> str:
    """The text as it was before `guarded`."""
    return _GUARDED.sub(r"\1", text) if "\\" in text else text
