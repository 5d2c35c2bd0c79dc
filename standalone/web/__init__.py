"""The web server. No thread waits for a client, and each kind of caller has threads of its own."""
