"""One request to a service. A bare socket, because `http.client` takes longer to import than an answer takes.

The reply is lines of JSON: `{}` every second as a sign of life, `{"progress": …}`, and at last `{"result": …}` or
`{"error": …, "exit_code": …}`.
"""

import json
import socket
from collections.abc import Callable
from typing import Any

from rmem_graph.errors import RmemError, UsageError
from rmem_graph.service.address import Address

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
SILENCE_SECONDS = 6.0


def request(
    address: Address,
    operation: str,
    arguments: dict[str, Any],
    progress: Callable[[str], None] | None = None,
    timeout: float = SILENCE_SECONDS,
) -> Any:
    """Raises `TimeoutError` for a silent service, `PermissionError` where sockets are forbidden, else `OSError`."""
    body = json.dumps(arguments).encode()
    if len(body) > MAX_REQUEST_BYTES:
        raise UsageError(f"The request is over {MAX_REQUEST_BYTES:,} bytes. Shorten it.")
    head = (
        f"POST /api/{operation} HTTP/1.0\r\nHost: {HOST}:{address.port}\r\n"
        f"Authorization: Bearer {address.token}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.socket() as connection:
        connection.settimeout(timeout)
        connection.connect((HOST, address.port))
        connection.sendall(head.encode() + body)
        with connection.makefile("rb") as reply:
            if reply.readline(200).split()[1:2] != [b"200"]:
                raise ConnectionError("another program answers on the service's port")
            for line in reply:
                message = json.loads(line) if line.startswith(b"{") and line.endswith(b"}\n") else {}
                if "result" in message:
                    return message["result"]
                if "error" in message:
                    raise (UsageError if message.get("exit_code") == UsageError.exit_code else RmemError)(
                        message["error"]
                    )
                if "progress" in message and progress:
                    progress(message["progress"])
    raise ConnectionError("the service stopped before it answered")
