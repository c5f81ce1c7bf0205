"""The packaged sample, served as if it were a named data set."""

from http.server import BaseHTTPRequestHandler

from helpers import HOTELS, PHONES

LINES = PHONES.read_bytes().splitlines(keepends=True)
FILES = {"train": b"".join(LINES[:70]), "test": b"".join(LINES[70:]), "raw": HOTELS.read_bytes()}


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = FILES[self.path.strip("/")]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(self.server.damage(content))

    def log_message(self, *args):
        pass
