"""Reads the tables and views of a DDL script."""
