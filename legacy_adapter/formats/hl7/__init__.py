"""HL7 v2 messages, and the MLLP frames that carry them."""
