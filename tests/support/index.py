"""A package index on loopback that serves a folder of wheels, and misbehaves on request."""

import base64
import hashlib
import json
import re
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from packaging.utils import canonicalize_name


class LoopbackIndex:
    def __init__(self, folder, tls=None):
        self.folder = folder
        self.login = None  # "user:password"
        self.statuses = {}  # text in a request's path -> the status to answer with
        self.truncated = set()  # file names
        self.yanked = set()  # file names
        self.uploaded = {}  # file name -> RFC 3339
        self.hashes = True
        self.ranges = True
        self.suffix_ranges = True
        self.max_age = 0
        self.html = False  # serve pages as HTML, whose links have shortened texts
        self.answers = []  # (status, headers) for the next requests, whatever they ask
        self.redirects = {}  # start of a path -> the address to put in its place
        self.broken_transfers = 0  # how many of the next answers break off halfway
        self.requests = []
        self.logins_seen = set()
        self.bytes_sent = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/simple/"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def listing(self, name):
        return [
            {
                "filename": file.name,
                "url": f"/files/{file.name}",
                "hashes": {"sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
                if self.hashes
                else {},
                "size": file.stat().st_size,
                "yanked": file.name in self.yanked,
                "upload-time": self.uploaded.get(file.name, "2020-01-01T00:00:00Z"),
            }
            for file in sorted(self.folder.iterdir())
            if name in (None, canonicalize_name(file.name.split("-")[0]))
        ]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        index = self.server.index
        index.requests.append(self.path)
        if given := self.headers.get("Authorization"):
            index.logins_seen.add(base64.b64decode(given.split()[1]).decode())
        if index.answers:
            status, headers = index.answers.pop(0)
            return self._send(status, headers=headers)
        token = base64.b64encode((index.login or "").encode()).decode()
        if index.login and self.headers.get("Authorization") != f"Basic {token}":
            return self._send(401)
        for text, status in index.statuses.items():
            if text in self.path:
                return self._send(status)
        for start, address in index.redirects.items():
            if self.path.startswith(start):
                return self._send(302, headers={"Location": address + self.path[len(start) :]})
        if self.path == "/flat/":
            return self._send_html(index.listing(None))
        name = self.path.rstrip("/").rpartition("/")[2].replace("%2B", "+")
        if "/simple/" in self.path and (files := index.listing(name)):
            if index.html:
                return self._send_html(files)
            page = {"meta": {"api-version": "1.1"}, "name": name, "files": files, "versions": []}
            headers = {
                "Content-Type": "application/vnd.pypi.simple.v1+json",
                "Cache-Control": f"max-age={index.max_age}",
            }
            return self._send(200, json.dumps(page).encode(), headers)
        if "/files/" in self.path and (index.folder / name).is_file():
            data = (index.folder / name).read_bytes()
            return self._send_file(data[: len(data) // 2] if name in index.truncated else data)
        return self._send(404)

    do_HEAD = do_GET

    def do_CONNECT(self):
        """As a proxy, open a tunnel to a server on loopback, and refuse any other."""
        index = self.server.index
        index.requests.append(self.path)
        host, _, port = self.path.partition(":")
        token = base64.b64encode((index.login or "").encode()).decode()
        if host != "127.0.0.1":
            return self._send(403)
        if index.login and self.headers.get("Proxy-Authorization") != f"Basic {token}":
            return self._send(407)
        with socket.create_connection((host, int(port))) as server, suppress(OSError):
            self._send(200)
            other_end = {server: self.connection, self.connection: server}
            while True:
                for end in select.select(list(other_end), [], [])[0]:
                    if not (data := end.recv(2**16)):
                        return None
                    other_end[end].sendall(data)
        return None

    def _send_html(self, files):
        links = []
        for file in files:
            fragment = "".join(f"#{name}={digits}" for name, digits in file["hashes"].items())
            attributes = f'data-upload-time="{file["upload-time"]}"'
            attributes += " data-yanked" * file["yanked"]
            text = f"{file['filename'][:8]}..&gt;"
            links.append(f'<a href="{file["url"]}{fragment}" {attributes}>{text}</a>')
        return self._send(200, "\n".join(links).encode(), {"Content-Type": "text/html"})

    def _send_file(self, data):
        headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
        if not self.server.index.ranges:
            return self._send(200, data, headers)
        headers["Accept-Ranges"] = "bytes"
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if not asked:
            return self._send(200, data, headers)
        if not asked[1] and not self.server.index.suffix_ranges:
            return self._send(501)
        first = int(asked[1]) if asked[1] else max(0, len(data) - int(asked[2]))
        last = min(int(asked[2]), len(data) - 1) if asked[1] and asked[2] else len(data) - 1
        headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
        return self._send(206, data[first : last + 1], headers)

    def _send(self, status, body=b"", headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            if body and self.server.index.broken_transfers:
                self.server.index.broken_transfers -= 1
                body = body[: len(body) // 2]
            self.server.index.bytes_sent += len(body)
            self.wfile.write(body)
