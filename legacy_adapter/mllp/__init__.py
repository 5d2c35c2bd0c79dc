"""HL7 v2 over MLLP, in and out. docs/hl7.md describes it."""
