"""The way out: lookups at the hospital, and the results that we report to it."""
