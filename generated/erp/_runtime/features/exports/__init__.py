"""Whole results and reports as files, in a folder that the overlay names."""
