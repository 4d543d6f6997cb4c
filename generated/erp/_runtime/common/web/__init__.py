"""Rules of HTTP, TLS and XML."""
