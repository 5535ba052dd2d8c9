"""Bytes to text, for files as people really save them."""

import codecs
import re

from indexers.limits import MAX_LINE_CHARS
from indexers.model import Problem

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")


def printable(text: str) -> str:
    """Text without terminal escapes, control characters or lone surrogates. Tabs and newlines stay."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text)) if _CONTROL.search(text) else text


def detect_encoding(data: bytes, declared: str | None = None) -> str:
    """The codec of a whole file. Mostly-UTF-8 with a few stray bytes counts as UTF-8."""
    for bom, name in _BOMS:
        if data.startswith(bom):
            return name
    if data.isascii():
        return declared or "utf-8"
    lenient = data.decode("utf-8", "ignore")
    lost = len(data) - len(lenient.encode())
    if not lost or (not lenient.isascii() and any(_is_wide_utf8(line) for line in data.split(b"\n"))):
        return "utf-8"
    if declared and codecs.lookup(declared).name != "utf-8" and _decodes(data, declared):
        return declared
    return _legacy_encoding(data)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True


def _is_wide_utf8(line: bytes) -> bool:
    """Three-byte sequences in a valid line hardly ever arise by chance in a legacy encoding."""
    return not line.isascii() and _decodes(line, "utf-8") and max(line) >= 0xE0


def _legacy_encoding(data: bytes) -> str:
    """Western accents stand alone among ASCII letters, while East Asian characters come in runs of high bytes."""
    runs = _HIGH_RUN.findall(data)
    if sum(len(run) == 1 for run in runs) * 2 > len(runs):
        return "cp1252"
    # Detectors mistake short GBK for Korean, so it is accepted first unless the text is valid Korean of some length.
    if _decodes(data, "gb2312") and not _is_korean(data):
        return "gb18030"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=["gb18030", "big5", "cp949", "cp932", "cp1251", "cp1252"]).best()
    if best:
        return best.encoding
    return "gb18030" if _decodes(data, "gb18030") else "cp1252"


def _is_korean(data: bytes) -> bool:
    wide = [char for char in data.decode("euc_kr", "replace") if not char.isascii()]
    return len(wide) >= 12 and sum("가" <= char <= "힣" for char in wide) > 0.9 * len(wide)


def decode(path: str, data: bytes, declared: str | None = None) -> tuple[str, list[Problem]]:
    """Printable text with `\\n` line ends, and whatever could not be read."""
    encoding = detect_encoding(data, declared)
    if data.rstrip(b"\0").count(b"\0", 0, 4096) * 10 > min(len(data), 4096) and not encoding.startswith(
        ("utf-16", "utf-32")
    ):
        return "", [Problem(path, None, "holds binary data, not text; save it as UTF-8 or exclude it in rmem.toml")]
    problems: list[Problem] = []
    try:
        text = data.decode(encoding)
    except UnicodeError:
        text = _decode_mixed(data) if encoding.startswith("utf-8") else data.decode(encoding, "replace")
        line = text.count("\n", 0, max(text.find("\ufffd"), 0)) + 1 if "\ufffd" in text else None
        if line:
            problems.append(Problem(path, line, f"has bytes that are not {encoding}; save the file as UTF-8"))
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n")).replace("\xa0", " ")
    lines = text.split("\n")
    for number, line_text in enumerate(lines, 1):
        if len(line_text) > MAX_LINE_CHARS:
            lines[number - 1] = ""
            problems.append(Problem(path, number, f"line skipped: over {MAX_LINE_CHARS:,} characters; split it"))
    return "\n".join(lines), problems


def _decode_mixed(data: bytes) -> str:
    """Line by line, for a UTF-8 file that another editor appended to."""
    return "\n".join(
        line.decode("utf-8" if _decodes(line, "utf-8") or not _decodes(line, "gb2312") else "gb2312", "replace")
        for line in data.split(b"\n")
    )
