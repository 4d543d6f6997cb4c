"""A column's values and comparisons, written as parts of a statement."""
