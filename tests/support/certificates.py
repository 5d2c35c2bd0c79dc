"""A private certificate authority, as a hospital has."""

import subprocess

NEW_CERTIFICATE = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"


class Authority:
    def __init__(self, folder):
        self._folder = folder
        self.file, self._key = self._make("authority", "-addext", "keyUsage=keyCertSign")

    def issue(self, host):
        """The files of a server's certificate and of its key."""
        return self._make(
            host,
            *("-CA", self.file, "-CAkey", self._key),
            *("-addext", f"subjectAltName=DNS:{host}"),
            *("-addext", "basicConstraints=CA:FALSE"),
        )

    def _make(self, name, *options):
        certificate, key = self._folder / f"{name}.pem", self._folder / f"{name}.key"
        subject = f"/O={self._folder.name}/CN={name}"
        files = ("-out", certificate, "-keyout", key)
        command = [*NEW_CERTIFICATE.split(), "-subj", subject, *files, *options]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key
