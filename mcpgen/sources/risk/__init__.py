"""What an operation can do to its system."""

from .guesses import http_risk, soap_risk
from .proposals import proposed_risk

__all__ = ["http_risk", "proposed_risk", "soap_risk"]
