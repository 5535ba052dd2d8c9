"""Getting a person to the served page, on this machine or through SSH."""

import getpass
import os
import socket
import sys
import webbrowser
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from rmem_graph.errors import RmemError
from rmem_graph.files import write_atomically
from rmem_graph.service import control
from rmem_graph.service.address import service_file
from rmem_graph.service.client import service_allowed
from rmem_graph.service.wire import HOST

_INSTEAD = "`rmem explore --export memory.html` writes the page as one file that needs no service."


@dataclass(frozen=True, slots=True, kw_only=True)
class Served:
    """`ssh` is the line that forwards the port, where this machine seems to be a remote one."""

    url: str
    port: int
    ssh: str | None


def _is_remote() -> bool:
    has_screen = sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY")) or not has_screen


def _forwarding(port: int) -> str:
    """To the address by which this login came in, since a server's own name seldom resolves from a laptop."""
    login = os.environ.get("SSH_CONNECTION", "").split()
    host, ssh_port = login[2:] if len(login) == 4 else (socket.gethostname(), "22")
    try:
        user = f"{getpass.getuser()}@"
    except (KeyError, OSError):
        user = ""
    return f"ssh -N -L {port}:{HOST}:{port} {f'-p {ssh_port} ' * (ssh_port != '22')}{user}{host}"


def serve(root: str, node: str | None = None) -> Served:
    if not service_allowed():
        raise RmemError(f"No service can run here: RMEM_NO_SERVICE is set, or sockets are forbidden. {_INSTEAD}")
    try:
        address = control.start(root)
    except OSError as error:
        raise RmemError(f"The page cannot be served: {error}. {_INSTEAD}") from error
    focus = f"#/graph?node={quote(node, safe='')}" if node else ""
    url = f"http://{HOST}:{address.port}/?token={address.token}{focus}"
    return Served(url=url, port=address.port, ssh=_forwarding(address.port) if _is_remote() else None)


def open_browser(root: str, url: str) -> None:
    """By way of an owner-only file, because other users can read a browser's command line, and the token with it."""
    path = Path(service_file(root, "open.html"))
    page = f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(url)}"><a href="{escape(url)}">Open</a>'
    write_atomically(path, page.encode(), mode=0o600)
    webbrowser.open(path.as_uri())
