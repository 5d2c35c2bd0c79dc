"""Responses as others read them: as FHIR, as a table, and as counts of uptake."""
