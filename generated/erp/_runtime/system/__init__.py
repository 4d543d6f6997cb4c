"""What the process is given: variables, threads and an event loop."""
