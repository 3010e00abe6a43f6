"""A loopback web site that logs what it was asked."""

import contextlib
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str = "text/html; charset=utf-8"


@dataclass
class Visit:
    path: str
    headers: dict
    started: float
    ended: float = 0


class Site:
    """`pages` maps a path to text, a Reply, or a function of the handler that returns one.

    A function that returns None has answered by itself. The key "*" takes every other path.
    """

    def __init__(self, pages=None, host="127.0.0.1", tls=None):
        self.pages = dict(pages or {})
        self.visits = []
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        self.host = host
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, True, do_handshake_on_connect=False)
        self.origin = f"{'https' if tls else 'http'}://{host}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        """The paths asked for, in order, robots.txt aside."""
        return [visit.path for visit in self.visits if visit.path != "/robots.txt"]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self):
        # HTTPServer would look the address up in DNS.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def do_GET(self):
        site = self.server.site
        visit = Visit(self.path, {name.lower(): value for name, value in self.headers.items()}, time.time())
        site.visits.append(visit)
        reply = site.pages.get(self.path, site.pages.get("*", Reply("Not found", 404)))
        if callable(reply):
            reply = reply(self)
        visit.ended = time.time()
        if reply is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.content_type, **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
