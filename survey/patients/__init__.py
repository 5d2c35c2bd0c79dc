"""A patient across all surveys: identity, contact details, declines and consents."""
