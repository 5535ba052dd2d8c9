"""How a project's service is found: an owner-only file in the user's cache, one for each project and host."""

import json
import os
import socket
import sys
from typing import Any, NamedTuple

from rmem_graph.places import build_stamp, cache_folder, folder_name

# A service that was started under other values of these would answer differently.
_SETTINGS = (
    "RMEM_MODEL",
    "RMEM_DEVICE",
    "RMEM_THREADS",
    "RMEM_INDEX_DIR",
    "RMEM_CONFIG_DIR",
    "XDG_CONFIG_HOME",
    "HF_HUB_OFFLINE",
)


class Address(NamedTuple):
    pid: int
    port: int
    token: str
    signature: str


def signature() -> str:
    return json.dumps([build_stamp(), sys.prefix, *(os.environ.get(name, "") for name in _SETTINGS)])


def service_file(root: str, name: str) -> str:
    """`address.json`, `log` or `lock`. Home folders are often shared between hosts, and a service is not."""
    return os.path.join(cache_folder(), "services", folder_name(socket.gethostname()), folder_name(root), name)


def make_service_folder(root: str) -> None:
    os.makedirs(service_file(root, ""), 0o700, exist_ok=True)


def read_address(root: str) -> Address | None:
    try:
        with open(service_file(root, "address.json"), "rb") as file:
            given: dict[str, Any] = json.load(file)
        return Address(int(given["pid"]), int(given["port"]), str(given["token"]), str(given["signature"]))
    except (OSError, ValueError, TypeError, KeyError):
        return None
