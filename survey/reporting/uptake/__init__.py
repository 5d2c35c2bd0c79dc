"""How many surveys are notified, delivered and answered. Nothing here is sealed or opened."""
