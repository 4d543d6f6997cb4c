"""The overlay's `roles`, applied to the tools."""
