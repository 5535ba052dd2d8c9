"""A resident project's life: `python -m rmem_graph.service.main ROOT`, or `rmem watch` in the foreground."""

import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from rmem_graph.errors import RmemError, describe
from rmem_graph.files import locked, write_atomically
from rmem_graph.memory import Memory
from rmem_graph.service.address import Address, make_service_folder, read_address, service_file, signature
from rmem_graph.service.keeper import Keeper
from rmem_graph.service.server import Server

log = logging.getLogger("rmem")


@contextmanager
def _listening(root: str, server: Server) -> Iterator[Address]:
    address = Address(os.getpid(), server.server_address[1], server.token, signature())
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 3600}, daemon=True).start()
    path = Path(service_file(root, "address.json"))
    write_atomically(path, json.dumps(address._asdict()).encode(), mode=0o600)
    log.info("process %d listens on port %d", address.pid, address.port)
    try:
        yield address
    finally:
        with suppress(OSError):
            server.socket.shutdown(2)
        server.socket.close()


def reside(root: str, *, listen: bool = True, forever: bool = False, poll: bool = False) -> None:
    """Keep the project current until stopped, idle or deleted. Returns at once if it already has a service."""
    with ExitStack() as stack:
        if listen:
            make_service_folder(root)
            try:
                stack.enter_context(locked(service_file(root, "lock"), seconds=0.5))
            except RmemError:
                return
            stack.callback(Path(service_file(root, "address.json")).unlink, missing_ok=True)
        memory = Memory(root)
        keeper = Keeper(memory._workspace, poll=poll)
        idle_limit = keeper.workspace.config.idle_seconds
        stack.callback(keeper.stop)
        server = Server(memory, keeper) if listen else None
        stopping = server.stopping if server else threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stopping.set())
        address = stack.enter_context(_listening(root, server)) if server else None
        keeper.start()
        log.info("watching %s by %s", root, keeper.watcher.mode)
        while not stopping.wait(1) and os.path.isdir(root):
            if not forever and (keeper.idle_seconds > idle_limit or read_address(root) != address):
                break
        log.info("stopping")


def _run_detached(root: str) -> int:
    handler = RotatingFileHandler(service_file(root, "log"), maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        reside(root)
    except (RmemError, OSError) as error:
        log.error("%s", describe(error))
        return 1
    return 0


if __name__ == "__main__":
    os._exit(_run_detached(sys.argv[1]))  # all is saved; a model that is still loading should not hold up the exit
