"""Calls that outlive their request: stored, leased to one process, and polled for."""
