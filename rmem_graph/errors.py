"""Errors meant for users. Each message says what failed, where, and what to do."""


class RmemError(Exception):
    """An operation failed."""

    exit_code = 1


class UsageError(RmemError):
    """An argument is wrong."""

    exit_code = 2


def did_you_mean(word: str, choices: "list[str]") -> str:
    """A sentence that offers the closest choices, with a leading space; empty when none is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def describe(error: BaseException) -> str:
    """Any exception as one message for a user."""
    if isinstance(error, RmemError):
        return str(error)
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}. Check the path, its permissions and the free disk space."
    return f"unexpected {type(error).__name__}: {error}. Set RMEM_DEBUG=1 for details, and please report it."
