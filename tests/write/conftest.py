"""A stand-in for arXiv on loopback, which every test here uses in place of the real one."""

import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from rmem_graph.write import arxiv as arxiv_client

FEED = '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom">{}</feed>'
ENTRY = """<entry><id>http://arxiv.org/abs/{name}v2</id><title>{title}</title><summary>  Rain hides
 faint calls.</summary><published>2024-01-05T00:00:00Z</published><author><name>Ada Ridge</name></author>
<author><name>Bo Fen</name></author>{extra}</entry>"""
ERROR = "<entry><id>https://arxiv.org/api/errors#incorrect_id_format_for_{0}</id><title>Error</title></entry>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query, server = parse_qs(urlsplit(self.path).query), self.server
        ids = query["id_list"][0].split(",")
        server.requests.append({"ids": ids, "at": time.monotonic(), "headers": self.headers})
        found = [name for name in reversed(ids) if name in server.titles][: int(query.get("max_results", [10])[0])]
        entries = (ENTRY.format(name=name, title=server.titles[name], extra=server.extra) for name in found)
        status, body = 200, FEED.format("".join(entries))
        if bad := next((name for name in ids if name in server.malformed), None):
            status, body = 400, FEED.format(ERROR.format(bad))
        if server.replies:
            status, body = server.replies.pop(0)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def arxiv(isolated, monkeypatch):
    """`titles` maps the ids that it knows to titles; `replies` are sent first, whatever is asked."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.titles, server.malformed, server.replies, server.requests, server.extra = {}, set(), [], [], ""
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    monkeypatch.setenv("RMEM_ARXIV_URL", f"http://127.0.0.1:{server.server_port}/api/query")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(arxiv_client, "PAUSE_SECONDS", 0.01)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def notes(root):
    """`notes()` is the bytes of every file in the project but derived state."""
    return lambda: {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and ".rmem" not in path.relative_to(root).parts
    }


@pytest.fixture
def read(root):
    return lambda path: (root / path).read_text("utf-8")
