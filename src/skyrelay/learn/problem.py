"""What a method is given to work on, checked and in the form that learners take."""

from dataclasses import dataclass, replace
from typing import Self

import jax
import numpy as np

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Collector
from skyrelay.learn.episodes import Episodes, at
from skyrelay.learn.fit import Run
from skyrelay.learn.goals import Achieved, GoalSpace, has_goal, without_goal
from skyrelay.learn.rewards import Reward, Rewarded, check_reward
from skyrelay.learn.spaces import Part, Spaces, describe
from skyrelay.problems import InputError


@dataclass(frozen=True)
class Problem:
    method: str
    spaces: Spaces
    shown: Episodes | None  # with actions in code
    collectors: tuple[Collector, ...]
    steps: int
    start: Actor | None
    run: Run

    @property
    def demos(self) -> Episodes:
        if self.shown is None:
            raise InputError(f"{self.method} needs demonstrations.")
        return self.shown

    @property
    def collector(self) -> Collector:
        self.check_environment()
        return self.collectors[0]

    def check_environment(self) -> None:
        if len(self.collectors) != 1:
            raise InputError(f"{self.method} needs one environment, as `env`.")

    def rewarded(self, reward: Reward) -> Self:
        """With this reward in place of the environment's."""
        check_reward(reward, self.spaces)
        return replace(self, collectors=(Rewarded(self.collector, reward, self.spaces.actions),))

    def start_as[Kind: Actor](self, kind: type[Kind]) -> Kind | None:
        """The actor to start from, which must be of the kind that the method trains."""
        if self.start is None or isinstance(self.start, kind):
            return self.start
        raise InputError(
            f"{self.method} cannot start from this policy, which is of another build. Record its "
            "episodes with `Episodes.record`, and give those as the demonstrations."
        )

    def goal_space(self, given: GoalSpace | None) -> GoalSpace:
        states, layout = without_goal(self.demos.observations), without_goal(self.spaces.layout)
        if not np.asarray(self.demos.recorded)[np.asarray(self.demos.first) + 1].any():
            raise InputError(f"{self.method} needs episodes with two observations or more.")
        goals = given or Achieved.of(states, layout)
        if has_goal(self.spaces.layout):
            size = jax.eval_shape(goals.achieved, at(states, 0)).size
            if size != np.prod(self.spaces.layout["desired_goal"].shape):
                raise InputError(
                    f"Observations have {describe(self.spaces.layout)}, but a state achieves "
                    f"{size} numbers. Add an entry `achieved_goal`, or a goal space as `goals`."
                )
        return goals

    def with_goals(self, goals: GoalSpace) -> Self:
        """With observations that state a goal; where they did not, it is the episode's end."""
        layout, demos = self.spaces.layout, self.demos
        if has_goal(layout):
            return self
        if self.collectors:
            raise InputError(
                f"{self.method} needs observations that are a Dict with an entry `desired_goal`."
            )
        states, ends = demos.observations, np.repeat(np.asarray(demos.last), demos.lengths + 1)
        wanted = jax.vmap(goals.achieved)(at(states, ends))
        if not isinstance(layout, dict):
            layout, states = {"observation": layout}, {"observation": states}
        return replace(
            self,
            spaces=replace(self.spaces, layout=layout | {"desired_goal": Part(wanted.shape[1:])}),
            shown=replace(demos, observations=states | {"desired_goal": wanted}),
        )
