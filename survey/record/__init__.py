"""A patient's answers over time, as the patient's record shows them."""
