"""A hook's use of the service: take what a warm one says at once, and never wait for a cold one."""

import os
import threading
import time
from collections.abc import Mapping
from typing import Any

from rmem_graph.agents.state import append_to, hook_file
from rmem_graph.service import wire
from rmem_graph.service.address import Address, read_address, service_file, signature
from rmem_graph.service.client import service_allowed

_DEADLINE_SECONDS = 1.0
_RETRY_SECONDS = 10  # a service that is on its way up is not started again


class Cold(Exception):
    """No service of this build is listening."""


def ask_quickly(root: str, requests: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """By operation, the results that arrive in time. A service that is still loading gives none."""
    address = read_address(root) if service_allowed() else None
    if not address or address.signature != signature():
        raise Cold
    outcomes: dict[str, Any] = {}
    # A socket's timeout is no deadline, because each heartbeat renews it.
    threads = [
        threading.Thread(target=_request, args=(address, *request, outcomes), daemon=True)
        for request in requests.items()
    ]
    deadline = time.monotonic() + _DEADLINE_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())
    arrived = dict(outcomes)
    for outcome in arrived.values():
        if isinstance(outcome, Exception):
            raise Cold if isinstance(outcome, OSError) else outcome
    return arrived


def _request(address: Address, operation: str, arguments: dict[str, Any], outcomes: dict[str, Any]) -> None:
    try:
        outcomes[operation] = wire.request(address, operation, arguments)
    except Exception as error:  # raised again in the hook's own thread
        outcomes[operation] = error


def wake(root: str) -> None:
    """Start the service, detached, unless it is running. One of another build is replaced."""
    stamp = hook_file(root, "woken")
    if not service_allowed() or (os.path.exists(stamp) and abs(time.time() - os.path.getmtime(stamp)) < _RETRY_SECONDS):
        return
    from rmem_graph.processes import python_command, start_detached
    from rmem_graph.service import control

    append_to(stamp, "")
    os.utime(stamp)
    if not (address := read_address(root)) or not control.is_alive(root):
        control.launch(root)
    elif address.signature != signature():
        start_detached(python_command("rmem_graph", "-C", root, "service", "start"), service_file(root, "log"))
