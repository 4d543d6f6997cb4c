"""`--mock`: a server whose guards are real, and whose upstreams are stand-ins."""
