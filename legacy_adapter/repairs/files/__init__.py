"""The hospital's lists, as files: importing them, and comparing them with our surveys."""
