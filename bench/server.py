"""A chat-completions server on loopback that answers at once, and counts its requests."""

import json
import re
import socketserver
import threading

REPLY = json.dumps(
    {
        "model": "instant",
        "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "No."}}],
    }
).encode()
RESPONSE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (
    len(REPLY),
    REPLY,
)
answered: list[None] = []


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        length = 0
        for line in self.rfile:
            if found := re.match(rb"content-length: *(\d+)", line, re.IGNORECASE):
                length = int(found[1])
            elif line == b"\r\n":
                self.rfile.read(length)
                answered.append(None)
                self.wfile.write(RESPONSE)


def start() -> str:
    """Serves until the process ends. Returns the base URL."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}/v1"
