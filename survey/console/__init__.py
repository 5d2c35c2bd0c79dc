"""What the operators' screens show of surveys."""
