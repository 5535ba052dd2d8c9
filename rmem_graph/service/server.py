"""The service's HTTP side: loopback only, on a free port, and closed to anyone without the token."""

import hmac
import json
import logging
import os
import queue
import re
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from rmem_graph import __version__
from rmem_graph.errors import RmemError, UsageError, describe
from rmem_graph.memory import Memory
from rmem_graph.operations import perform
from rmem_graph.service.keeper import Keeper
from rmem_graph.service.wire import HOST, MAX_REQUEST_BYTES

if TYPE_CHECKING:
    from rmem_graph.web.site import Site

log = logging.getLogger("rmem")

# Any port, since SSH may forward from another. A rebound DNS name is what this keeps out.
_LOCAL_HOST = re.compile(r"(?:127\.0\.0\.1|localhost):\d{1,5}")
_HEARTBEAT_SECONDS = 1.0
_STUCK_SECONDS = 300  # with no progress for this long, heartbeats stop and the client replaces the service


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, memory: Memory, keeper: Keeper) -> None:
        super().__init__((HOST, 0), Handler)
        self.memory = memory
        self.keeper = keeper
        self.token = secrets.token_urlsafe(32)
        self.stopping = threading.Event()
        self._started = time.monotonic()
        self._site: Site | None = None
        self._opening = threading.Lock()

    @property
    def site(self) -> "Site":
        """The explorer, which most services never need to import."""
        from rmem_graph.web.site import Site

        with self._opening:
            self._site = self._site or Site(self.keeper.workspace, self.keeper.answering)
            return self._site

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # the inherited one also looks up the host's name, which can stall

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("a connection failed", exc_info=True)

    def status(self) -> dict[str, Any]:
        return {
            "running": True,
            "pid": os.getpid(),
            "port": self.server_address[1],
            "version": __version__,
            "uptime_seconds": round(time.monotonic() - self._started),
            "watcher": self.keeper.watcher.mode,
            "error": self.keeper.error,
        }

    def run(self, operation: str, arguments: dict[str, Any], progress: Callable[[str], None]) -> Any:
        if operation == "service.stop":
            self.stopping.set()
        if operation in ("service.stop", "service.status"):
            return self.status()
        with self.keeper.answering():
            return perform(self.memory, operation, arguments, progress)


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: they hold questions, and the explorer's holds the token."""

    def reply(self, status: HTTPStatus, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response_only(status)
        for name, value in {
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def admitted(self, token: str) -> bool:
        """Whether the request is local and carries the token. If not, it has been refused."""
        host = self.headers.get("Host", "")
        local = _LOCAL_HOST.fullmatch(host) and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
        if local and hmac.compare_digest(token.encode(), self.server.token.encode()):
            return True
        self.reply(HTTPStatus.FORBIDDEN)
        return False

    def do_GET(self) -> None:
        """A browser can give the token only in the address when it loads the page; the page sends it as a header."""
        path, _, rest = self.path.partition("?")
        query = dict(parse_qsl(rest))
        header = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.admitted(query.get("token", header) if path == "/" else header):
            self.server.keeper.last_active = time.monotonic()  # an open page polls, and so keeps the service
            reply = self.server.site.get(path, query)
            self.reply(reply.status, reply.body, reply.headers)

    def do_POST(self) -> None:
        if not self.admitted(self.headers.get("Authorization", "").removeprefix("Bearer ")):
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_REQUEST_BYTES:
            self.reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            return
        body = self.rfile.read(int(length))
        self.reply(HTTPStatus.OK, headers={"Content-Type": "application/x-ndjson"})
        messages: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._work, args=(body, messages.put), daemon=True).start()
        heard = time.monotonic()
        while True:
            message: dict[str, Any] = {}
            with suppress(queue.Empty):
                message, heard = messages.get(timeout=_HEARTBEAT_SECONDS), time.monotonic()
            if time.monotonic() - heard < _STUCK_SECONDS or self.path == "/api/index":
                self.wfile.write(json.dumps(message).encode() + b"\n")
            if "result" in message or "error" in message:
                return

    def _work(self, body: bytes, send: Callable[[dict[str, Any]], None]) -> None:
        try:
            send(
                {
                    "result": self.server.run(
                        self.path.removeprefix("/api/"), _arguments(body), lambda text: send({"progress": text})
                    )
                }
            )
        except Exception as error:  # reported to the caller
            if not isinstance(error, RmemError | OSError):
                log.exception("%s failed", self.path)
            send({"error": describe(error), "exit_code": getattr(error, "exit_code", 1)})


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(body or b"{}"))
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError("The request's body must be a JSON object of arguments.") from error
