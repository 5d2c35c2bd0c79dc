"""The keys that the database knows of: keyed hashes, and changing the encryption key."""
