"""What only the backend of one kind of source reads."""
