"""A form's questions, and what makes answers to them valid."""
