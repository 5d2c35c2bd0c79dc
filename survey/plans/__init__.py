"""Plans: surveys at time points that are counted from a patient's event."""
