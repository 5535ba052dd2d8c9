"""Starting and stopping a project's service. It holds a lock for as long as it lives, so there is never a second."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import Any

from rmem_graph.errors import RmemError
from rmem_graph.files import locked
from rmem_graph.processes import python_command, start_detached
from rmem_graph.service import wire
from rmem_graph.service.address import Address, make_service_folder, read_address, service_file, signature

_START_SECONDS = 20
_STOP_SECONDS = 20


def is_alive(root: str) -> bool:
    if not os.path.exists(service_file(root, "lock")):
        return False
    try:
        with locked(service_file(root, "lock"), seconds=0):
            return False
    except RmemError:
        return True


def launch(root: str) -> "subprocess.Popen[bytes]":
    """Start the service without waiting for it. If one is running, the new process just exits."""
    make_service_folder(root)
    return start_detached(python_command("rmem_graph.service.main", root), service_file(root, "log"))


def status(root: str) -> dict[str, Any]:
    if address := read_address(root):
        with suppress(OSError, RmemError):
            return dict(wire.request(address, "service.status", {}))
    return {"running": False, "pid": None}


def start(root: str) -> Address:
    """The address of a service of this build and these settings, which answers. Raises `OSError` if none can run."""
    make_service_folder(root)
    with locked(service_file(root, "turn"), _START_SECONDS + _STOP_SECONDS):  # of many callers, one starts it
        process = None
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            address = read_address(root)
            if address and is_alive(root):
                if address.signature == signature() and status(root)["running"]:
                    return address
                if not process or address.pid == process.pid:
                    stop(root)
            if process and process.poll():
                break
            if not is_alive(root) and (not process or process.poll() == 0):
                with suppress(FileNotFoundError):
                    os.unlink(service_file(root, "address.json"))
                process = launch(root)
            time.sleep(0.02)
    raise ConnectionError(f"the service did not start; see {service_file(root, 'log')}")


def stop(root: str, *, hung: Address | None = None) -> None:
    """Ask it to save and exit, and kill it if it will not. With `hung`, kill that service at once."""
    deadline, asked = time.monotonic() + _STOP_SECONDS, None
    while is_alive(root):
        address = read_address(root)
        if hung and address != hung:
            return
        late = time.monotonic() > deadline
        if address and (hung or late):
            with suppress(ProcessLookupError):  # the lock shows that the id is still the service's own
                os.kill(address.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        elif address and address != asked:
            asked = address
            try:
                wire.request(address, "service.stop", {}, timeout=2)
            except TimeoutError:
                hung = address
            except ConnectionError:
                pass
        if time.monotonic() > deadline + _STOP_SECONDS:
            raise RmemError(
                f"The service of {root} does not stop. End the process that holds {service_file(root, 'lock')}."
            )
        time.sleep(0.02)
