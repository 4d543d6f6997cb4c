"""Compiles the runtime once for all the servers that the tests build, in place of once for each."""

import py_compile
import threading
from importlib.util import cache_from_source
from pathlib import Path

_by_source = {}
_lock = threading.Lock()


def share_bytecode(folder):
    """Python checks each file against its source's hash, so an edited module is compiled anew."""
    runtime = folder / "_runtime"
    with _lock:
        if (runtime / "__pycache__").exists():
            return
        for module in list(runtime.rglob("*.py")):
            source, compiled = module.read_bytes(), Path(cache_from_source(module))
            if source in _by_source:
                compiled.parent.mkdir(exist_ok=True)
                compiled.write_bytes(_by_source[source])
            else:
                mode = py_compile.PycInvalidationMode.CHECKED_HASH
                py_compile.compile(module, doraise=True, invalidation_mode=mode)
                _by_source[source] = compiled.read_bytes()
