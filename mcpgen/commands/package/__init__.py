"""`mcpgen package`: a generated server in the forms in which it is handed on."""
