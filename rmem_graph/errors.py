"""Errors meant for users. Each message says what failed, where, and what to do."""

TYPE_CHECKING = False  # hooks import this module, and would feel `typing`
if TYPE_CHECKING:
    from collections.abc import Collection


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


def check_counts(**counts: int | None) -> None:
    """None stands for a count that was not given."""
    for name, count in counts.items():
        if count is not None and (type(count) is not int or not 0 < count < 10**9):
            raise UsageError(f"{name} must be a whole number from 1 to 999,999,999, not {count!r}.")


def check_choice(name: str, value: str, choices: "Collection[str]") -> None:
    if value not in choices:
        raise UsageError(f"Unknown {name} {value!r}. Use {', '.join(choices)}.")
