"""SOAP's names and values."""
