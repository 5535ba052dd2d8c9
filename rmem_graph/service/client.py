"""Call an operation through the project's service, or in this process when there can be none."""

import os
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rmem_graph.errors import RmemError, UsageError
from rmem_graph.operations import needs_index, perform
from rmem_graph.places import is_too_wide
from rmem_graph.service import wire
from rmem_graph.service.address import read_address, signature

if TYPE_CHECKING:
    from rmem_graph.memory import Memory


def service_allowed() -> bool:
    """Not when the user said so, nor in a sandbox that forbids sockets."""
    if os.environ.get("RMEM_NO_SERVICE", "0") not in ("", "0"):
        return False
    try:
        with socket.socket() as probe:
            probe.bind((wire.HOST, 0))
    except OSError:
        return False
    return True


class Client:
    def __init__(self, root: str, progress: Callable[[str], None] = lambda _: None) -> None:
        if not os.path.isdir(root):
            raise UsageError(f"{root} is not a folder. Name the project's folder with -C.")
        self.root = os.path.realpath(root)
        self._progress = progress
        self._memory: Memory | None = None

    @property
    def memory(self) -> "Memory":
        """The project opened in this process. Writes always go this way."""
        from rmem_graph.memory import Memory

        self._memory = self._memory or Memory(self.root)
        return self._memory

    def call(self, operation: str, **arguments: Any) -> Any:
        """The operation's result as JSON data, the same whichever way it went."""
        if is_too_wide(self.root):
            raise UsageError(f"{self.root} is not a project. Go into one or name it with -C; or put an rmem.toml here.")
        if service_allowed():
            try:
                return self._through_service(operation, arguments)
            except OSError:
                pass  # the same code runs here, only more slowly
        return perform(self.memory, operation, arguments, self._progress)

    def _through_service(self, operation: str, arguments: dict[str, Any]) -> Any:
        address, hung = read_address(self.root), None
        if address and address.signature == signature():
            try:
                return wire.request(address, operation, arguments, self._progress)
            except TimeoutError:
                hung = address
            except ConnectionError:
                pass
        if not hung and not needs_index(operation, arguments):
            raise ConnectionError("no service is running, and this is quicker without starting one")
        from rmem_graph.service import control

        try:
            if hung:
                control.stop(self.root, hung=hung)
            address = control.start(self.root)
        except RmemError as error:
            raise ConnectionError(str(error)) from error
        return wire.request(address, operation, arguments, self._progress)
