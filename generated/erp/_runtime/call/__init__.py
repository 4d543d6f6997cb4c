"""The steps of a call, in order."""
