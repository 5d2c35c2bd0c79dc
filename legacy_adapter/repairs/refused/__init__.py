"""What becomes of a kept request: it is taken in, dismissed, superseded or erased."""
