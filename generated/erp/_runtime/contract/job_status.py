"""Where a job stands."""

from typing import Literal

Status = Literal["queued", "running", "completed", "failed", "cancelled", "outcome_unknown"]
OPEN: tuple[Status, ...] = ("queued", "running")
