"""What may hold a call back before it is sent."""
