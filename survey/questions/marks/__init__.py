"""Which answers are urgent."""
