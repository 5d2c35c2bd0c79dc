"""How the hospital spells a body and its values."""
