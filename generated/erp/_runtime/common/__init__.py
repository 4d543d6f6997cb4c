"""Code that both the generator and a server need. It keeps no state."""
