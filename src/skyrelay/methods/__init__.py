"""One module per published method."""

from skyrelay.methods.relay import Relay
from skyrelay.methods.trpo import TRPO

__all__ = ["TRPO", "Relay"]
