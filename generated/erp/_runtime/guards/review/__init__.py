"""What a person is shown before they agree to a call."""
