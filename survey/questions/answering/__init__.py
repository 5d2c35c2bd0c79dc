"""From what a patient typed to her answers and scores."""
