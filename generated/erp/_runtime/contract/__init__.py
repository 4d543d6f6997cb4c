"""Everything that the generator tells a server, as types. It imports nothing else of mcpgen."""
