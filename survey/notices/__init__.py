"""The message that brings a patient her link."""
