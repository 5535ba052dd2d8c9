"""The memory of a research project. `Memory` is the whole public API; see docs/python-api.md."""

from rmem_graph.errors import RmemError, UsageError

__all__ = ["Memory", "RmemError", "UsageError"]
__version__ = "0.1.0"

TYPE_CHECKING = False  # importing `typing` would be felt in every hook call
if TYPE_CHECKING:
    from rmem_graph.memory import Memory


def __getattr__(name: str) -> object:
    if name != "Memory":
        raise AttributeError(name)
    from rmem_graph.memory import Memory

    return Memory
