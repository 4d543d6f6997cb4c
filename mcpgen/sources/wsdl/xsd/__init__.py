"""Reads XML Schema into the contract's types, and writes those as JSON Schema."""
