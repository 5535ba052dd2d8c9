"""Checks of the arguments that Python and HTTP callers give, which no command-line parser has seen."""

from collections.abc import Collection

from rmem_graph.errors import UsageError


def check_counts(**counts: int | None) -> None:
    """None stands for a count that was not given."""
    for name, count in counts.items():
        if count is not None and (type(count) is not int or not 0 < count < 10**9):
            raise UsageError(f"{name} must be a whole number from 1 to 999,999,999, not {count!r}.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"Unknown {name} {value!r}. Use {', '.join(choices)}.")
