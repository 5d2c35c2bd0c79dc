"""What release 1.0.0 stored. See `make`."""
