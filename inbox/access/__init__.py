"""Who may do what, where they came from, and the record of what they did."""
