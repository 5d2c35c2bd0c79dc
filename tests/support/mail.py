"""A mail server on loopback that refuses one address."""

import socketserver
import threading
from contextlib import contextmanager

REFUSED = "gone@example.org"


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        recipient = ""
        for line in self.rfile:
            verb, answer = line[:4].upper(), b"250 ok"
            if verb == b"RCPT":
                recipient = line.decode().partition("<")[2].partition(">")[0]
                answer = b"550 no such user" if recipient == REFUSED else answer
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                for _ in iter(self.rfile.readline, b".\r\n"):
                    pass
                self.server.delivered.append(recipient)
            self.wfile.write(answer + b"\r\n")


@contextmanager
def mail_server():
    """Its Apprise URL for two recipients, and the list of those who got a message."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.delivered = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        query = f"from=inbox@example.org&to={REFUSED},ward@example.org&mode=insecure"
        yield f"mailto://{address}?{query}", server.delivered
        server.shutdown()
