"""What a running process records about itself: spans, meters and log fields."""
