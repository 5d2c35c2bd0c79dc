"""From what a patient typed to answers and scores."""
