"""One module per published method."""

from skyrelay.methods.bc import BC
from skyrelay.methods.dapg import DAPG
from skyrelay.methods.distilled_relay import DistilledRelay
from skyrelay.methods.gcbc import GCBC
from skyrelay.methods.off_policy_relay import OffPolicyRelay
from skyrelay.methods.relay import Relay
from skyrelay.methods.sac import SAC
from skyrelay.methods.trpo import TRPO

__all__ = ["BC", "DAPG", "GCBC", "SAC", "TRPO", "DistilledRelay", "OffPolicyRelay", "Relay"]
