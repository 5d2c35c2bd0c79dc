"""What release 1.7.0 stored. See `make`."""
