"""Reading a FHIR R4 Questionnaire. Start at `fhir_reader`."""
