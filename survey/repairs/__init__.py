"""What an operator does to put a survey right."""
