"""A questionnaire's own expressions, evaluated by fhirpathpy."""
