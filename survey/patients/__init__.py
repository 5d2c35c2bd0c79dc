"""A patient across her surveys: who she is, how she is reached, and what she wishes."""
