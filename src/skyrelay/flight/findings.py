"""What a model remembers of its training."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Findings:
    """What training used, and what it found on the flights that it held out."""

    flights: int
    left_out: dict[str, int]
    with_plans: int
    method: str = "relay"
    held_out: list[str] = field(default_factory=list)
    tuning_gain: float | None = None  # the share by which fine-tuning lowered the error
    tuning_doubt: float | None = None  # the standard error of that
    tuned: bool = False
