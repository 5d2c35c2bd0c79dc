"""The screens that are about the hospital's requests and files."""
