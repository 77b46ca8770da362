"""One module per published method."""

from skyrelay.methods.apprenticeship import Apprenticeship
from skyrelay.methods.bc import BC
from skyrelay.methods.dapg import DAPG
from skyrelay.methods.distilled_relay import DistilledRelay
from skyrelay.methods.dqfd import DQfD
from skyrelay.methods.gail import GAIL
from skyrelay.methods.gcbc import GCBC
from skyrelay.methods.off_policy_relay import OffPolicyRelay
from skyrelay.methods.relay import Relay
from skyrelay.methods.sac import SAC
from skyrelay.methods.shail import SHAIL
from skyrelay.methods.sqil import SQIL
from skyrelay.methods.trpo import TRPO
from skyrelay.methods.value_prior import ValuePrior

__all__ = [
    "BC",
    "DAPG",
    "GAIL",
    "GCBC",
    "SAC",
    "SHAIL",
    "SQIL",
    "TRPO",
    "Apprenticeship",
    "DQfD",
    "DistilledRelay",
    "OffPolicyRelay",
    "Relay",
    "ValuePrior",
]
