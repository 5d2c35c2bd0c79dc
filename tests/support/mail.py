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
                if recipient == REFUSED:
                    self.server.may_refuse.wait()
                    answer = b"550 no such user"
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                for _ in iter(self.rfile.readline, b".\r\n"):
                    pass
                self.server.delivered.append(recipient)
            self.wfile.write(answer + b"\r\n")


@contextmanager
def mail_server(hangs_on_the_refused=False):
    """Yield an Apprise URL for two recipients, and the list of recipients who got a message."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.delivered, server.may_refuse = [], threading.Event()
        recipients = ["ward@example.org", REFUSED]
        if not hangs_on_the_refused:
            server.may_refuse.set()
            recipients.reverse()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        query = f"from=inbox@example.org&to={','.join(recipients)}&mode=insecure&cto=600"
        try:
            yield f"mailto://{address}?{query}", server.delivered
        finally:
            server.may_refuse.set()
            server.shutdown()
