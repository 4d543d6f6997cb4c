"""What only some servers have. Each is copied only if the overlay can reach it."""
