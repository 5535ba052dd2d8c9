"""The explorer's routes. The service has checked the token, the host and the origin before it asks."""

import json
import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from rmem_graph.errors import RmemError, describe
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.web.data import PageData
from rmem_graph.web.page import document
from rmem_graph.workspace import Workspace

log = logging.getLogger("rmem")

_ISOLATION = {"Referrer-Policy": "no-referrer", "Cross-Origin-Resource-Policy": "same-origin"}


@dataclass(frozen=True, slots=True)
class Reply:
    status: HTTPStatus
    body: bytes
    headers: dict[str, str]


def _reply(status: HTTPStatus, text: str, media: str, policy: str = "default-src 'none'") -> Reply:
    body = text.encode(errors="replace")
    headers = {
        "Content-Type": f"{media}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
    }
    return Reply(status, body, headers | _ISOLATION)


def _json(value: Any, status: HTTPStatus = HTTPStatus.OK) -> Reply:
    return _reply(status, json.dumps(value, ensure_ascii=False, separators=(",", ":")), "application/json")


class Site:
    """`answering` holds up background embedding, so it surrounds real work and never the page's polling."""

    def __init__(self, workspace: Workspace, answering: Callable[[], AbstractContextManager[None]]) -> None:
        self._workspace = workspace
        self._answering = answering
        self._lock = threading.Lock()
        self._data: PageData | None = None
        self._version = 0

    def get(self, path: str, query: Mapping[str, str]) -> Reply:
        try:
            return self._route(path, query)
        except Exception as error:  # shown on the page
            if not isinstance(error, RmemError | OSError):
                log.exception("%s failed", path)
            status = HTTPStatus.NOT_FOUND if isinstance(error, RmemError) else HTTPStatus.INTERNAL_SERVER_ERROR
            return _json({"error": describe(error)}, status)

    def _route(self, path: str, query: Mapping[str, str]) -> Reply:
        if path == "/":
            page = document()
            return _reply(HTTPStatus.OK, page.html, "text/html", page.policy)
        if path == "/page/version":
            return _json({"version": self._of(self._workspace.latest or self._workspace.snapshot())[0]})
        routes: dict[str, Callable[[PageData], dict[str, Any]]] = {
            "/page/graph": lambda data: data.graph,
            "/page/record": lambda data: data.record(query.get("id", "")),
            "/page/pack": PageData.pack,
        }
        if path not in routes:
            raise RmemError("There is no such page.")
        with self._answering():
            version, data = self._of(self._workspace.snapshot())
            return _json(routes[path](data) | {"version": version})

    def _of(self, snapshot: Snapshot) -> tuple[int, PageData]:
        with self._lock:
            if not self._data or self._data.snapshot is not snapshot:
                self._data = PageData(self._workspace, snapshot)
                self._version += 1
            return self._version, self._data
