"""The credentials on a request, and signing in."""
