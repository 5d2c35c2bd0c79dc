"""The list that a department goes through on its next working day."""
