"""The sections of the brief for someone coming back."""

from collections.abc import Callable

from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.pack.budget import Section

SECTIONS: dict[str, Callable[[Snapshot], Section]] = {}
SHARES: dict[str, float] = {"direction": 3, "findings": 2, "reviews": 1, "questions": 2, "dead_ends": 2}
