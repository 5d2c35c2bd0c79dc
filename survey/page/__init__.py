"""The page on which a patient answers."""
