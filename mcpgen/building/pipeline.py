from .assembling import load_server
from .inputs import find_inputs, open_input

__all__ = ["find_inputs", "load_server", "open_input"]
