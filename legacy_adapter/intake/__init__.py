"""The way in: from the hospital's request to a stored message, and on to its survey."""
