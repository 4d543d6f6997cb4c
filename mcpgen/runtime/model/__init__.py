"""The types that a call's steps hand to each other."""
