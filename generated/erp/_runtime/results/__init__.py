"""From a backend's reply to what a model reads."""
