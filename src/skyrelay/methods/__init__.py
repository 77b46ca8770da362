"""One module per published method."""

from skyrelay.methods.relay import Relay

__all__ = ["Relay"]
