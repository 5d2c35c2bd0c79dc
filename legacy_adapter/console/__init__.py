"""The screens about the hospital's requests and files, and those that pad a typed number."""
