"""The parts of reading a FHIR R4 Questionnaire. `fhir_reader` puts them together."""
