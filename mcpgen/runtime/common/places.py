"""The per-user files and folders that a server uses."""

import os
from pathlib import Path

import platformdirs


def env_file(server: str) -> Path:
    """Where a server finds its variables, since desktop hosts pass none from the shell."""
    folder = os.environ.get("MCPGEN_CONFIG_DIR") or platformdirs.user_config_dir(
        "mcpgen", appauthor=False
    )
    return Path(folder) / f"{server}.env"


def state_folder(server: str) -> Path:
    if folder := os.environ.get("MCPGEN_STATE_DIR"):
        return Path(folder).absolute()
    return platformdirs.user_state_path("mcpgen", appauthor=False) / server
