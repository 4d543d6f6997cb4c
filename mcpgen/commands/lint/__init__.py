"""`mcpgen lint`: finds what would make a model misuse a server, or its overlay leak."""
