"""A line to one of our servers, which a test can cut while the server goes on serving other tests."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

from .processes import LOOPBACK


class _Forwarding(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(self.server.far_end) as far:
            others = {self.request: far, far: self.request}
            while not self.server.is_cut:
                for end in select.select(list(others), [], [], 0.1)[0]:
                    if self.server.is_cut or not (received := end.recv(1 << 16)):
                        return
                    others[end].sendall(received)


@contextlib.contextmanager
def line_to(url):
    """Yields an object with the `url` to use instead. While its `is_cut` is set, every connection is dropped."""
    with socketserver.ThreadingTCPServer((LOOPBACK, 0), _Forwarding) as line:
        line.far_end, line.is_cut = (LOOPBACK, urlsplit(url).port), False
        line.url = f"http://{LOOPBACK}:{line.server_address[1]}"
        threading.Thread(target=line.serve_forever).start()
        try:
            yield line
        finally:
            line.is_cut = True
            line.shutdown()
