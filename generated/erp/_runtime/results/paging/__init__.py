"""Follows an upstream's own pages, and says so when a list may go on but the walk cannot."""
