"""The listener for HL7 v2 over MLLP. docs/hl7.md describes it."""
