"""Making a restored database safe to start, and saying what it has lost."""
