"""SHAIL against cloning and against its shaping reward alone. See docs/methods/shail.md."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, Scalar

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.method import Method
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.rewards import Reward
from skyrelay.methods import BC, SHAIL, TRPO
from skyrelay.report.findings import Figure
from skyrelay.report.study import Chart, Claim, Study, bands
from skyrelay.studies.trials import Expert, Task, Trials, clearly_positive
from skyrelay.worlds import cart_pole, highway

SHOWN, CLONE = "Expert", "Cloning"
# SHAIL and reinforcement learning alone, under the helpful reward and the conflicting one.
SHAPED, ALONE = ("SHAIL", "SHAIL, conflicting"), ("RL alone", "RL alone, conflicting")
LITTLE = 0.25  # of the harm that a conflicting reward does alone


@dataclass(frozen=True)
class World:
    name: str
    simulator: cart_pole.CartPole | highway.Highway
    expert: Expert
    helpful: Callable[[Array], Array]  # of a state; it tells only a part of the task
    conflicting: Callable[[Array], Array]
    shown: tuple[int, ...]  # numbers of demonstrated steps, from few to many
    steps: int


def _balancer(state: np.ndarray) -> int:
    return int(np.dot([0.05, 0.15, 1, 0.3], state) > 0)


def _fallen(state: Array) -> Array:
    return ~cart_pole.upright(state)


def _safe(view: Array) -> Array:
    return ~highway.colliding(view) & ~highway.off_road(view)


WORLDS = (
    World(
        "CartPole",
        cart_pole.CartPole(),
        _balancer,
        cart_pole.on_track,
        _fallen,
        (40, 200, 1000),
        1_000_000,
    ),
    World(
        "Highway",
        highway.Highway(hogging_cost=0.25),
        highway.nice,
        _safe,
        highway.colliding,
        (15, 60, 1000),
        400_000,
    ),
)


class Size(eqx.Module):
    worlds: tuple[World, ...] = WORLDS
    evaluations: int = 10
    episodes: int = 100  # in each
    cloning: BC = BC(hidden=(64, 64), updates=2000)
    trpo: TRPO = TRPO(iteration=TrustRegion(batch=8000), exploration=0)


QUICK = Size(
    (replace(WORLDS[1], shown=(15, 60), steps=20_000),),
    2,
    10,
    BC((16,), 200, learning_rate=0.01),
    TRPO((16,), TrustRegion(batch=1000), exploration=0),
)


def reproduce(size: Size, seeds: Sequence[int]) -> Study:
    trials, claims, charts, faithfulness = Trials(), list[Claim](), [], []
    columns: dict[str, Figure] = {}
    for world in size.worlds:
        jax.clear_caches()
        tasks = [
            Task(
                f"{world.name}-{shown}",
                world.simulator,
                world.steps,
                size.evaluations,
                size.episodes,
            )
            for shown in world.shown
        ]
        faithfulness += [x for seed in seeds for x in _trial(trials, world, tasks, size, seed)]
        claims += _claims(trials, world, tasks[0], tasks[-1])
        columns |= {
            task.name: Figure(world.name, f"{shown} steps", 1)
            for task, shown in zip(tasks, world.shown, strict=True)
        }
        charts += [
            _by_demonstrations(trials, world, tasks),
            trials.chart(
                tasks[0], (SHAPED[0], CLONE, ALONE[0]), f"{world.name}, from {world.shown[0]} steps"
            ),
        ]
    lost, within = np.transpose(faithfulness)
    constraint = Claim(
        "The constraint holds for every result, and in most iterations of the second half",
        "the method's constraint",
        f"{len(lost)} policies lose at most {lost.max():.2f} in log-likelihood, of "
        f"{SHAIL().slack:g} allowed; {within.mean():.0%} of those iterations are within the bound",
        bool(lost.max() <= SHAIL().slack and within.mean() > 0.5),
    )
    return Study(
        title="Imitation with a shaping reward (SHAIL)",
        data="Simulated: CartPole and a highway, with scripted experts",
        claims=[*claims, constraint],
        names={name: name for name in (SHOWN, CLONE, SHAPED[0], ALONE[0], SHAPED[1], ALONE[1])},
        columns=columns,
        results=trials.results,
        method=(
            f"True returns over {size.episodes} episodes, by the number of demonstrated steps, as "
            f"the mean of seeds {', '.join(map(str, seeds))}. The helpful rewards pay for keeping "
            "the cart on the track and for driving safely; they say nothing of the pole or of "
            "keeping right. The conflicting ones pay for a fallen pole and for colliding."
        ),
        notes=[],
        charts=charts,
        draw=list,
    )


class _Alone(Method):
    trpo: TRPO
    shaping: Reward

    def solve(self, problem: Problem) -> Policy:
        return self.trpo.solve(problem.rewarded(self.shaping))


def _shaping(world: World, conflicts: Array, before: Array, action: Array, after: Array) -> Scalar:
    return jnp.where(conflicts, world.conflicting(after), world.helpful(after))


def _trial(
    trials: Trials, world: World, tasks: list[Task], size: Size, seed: int
) -> Iterator[tuple[float, float]]:
    """Fit every agent, and give `_faithfulness` for each of SHAIL's."""
    rewards = [eqx.Partial(_shaping, world, jnp.array(conflicts)) for conflicts in (False, True)]
    whole = Episodes.record(world.simulator, world.expert, 10, seed)
    for name, reward in zip(ALONE, rewards, strict=True):
        alone = trials.fit(tasks[0], name, _Alone(size.trpo, reward), None, seed)
        for task in tasks[1:]:
            trials.add(task, name, seed, alone.log[-1]["evaluation"])
    for task, shown in zip(tasks, world.shown, strict=True):
        length = min(shown, task.env.max_steps)
        brief = replace(world.simulator, max_steps=length)
        demos = Episodes.record(brief, world.expert, shown // length, seed)
        trials.add(task, SHOWN, seed, whole.returns.mean())
        shails = [SHAIL(reward, cloning=size.cloning, trpo=size.trpo) for reward in rewards]
        clone = shails[0].fit(
            demos, task.env, steps=0, seed=seed, evaluations=1, evaluation_episodes=task.episodes
        )
        trials.add(task, CLONE, seed, clone.log[-1]["evaluation"])
        for name, shail in zip(SHAPED, shails, strict=True):
            yield _faithfulness(trials.fit(task, name, shail, demos, seed), clone, demos)


def _faithfulness(policy: Policy, clone: Policy, demos: Episodes) -> tuple[float, float]:
    """The log-likelihood that it lost, and the share of late iterations that met the bound."""
    within = policy.curve["within_bound"].drop_nulls().to_numpy()
    return _likelihood(clone, demos) - _likelihood(policy, demos), within[len(within) // 2 :].mean()


def _likelihood(policy: Policy, demos: Episodes) -> float:
    rows = demos.some_rows(len(demos.recorded))
    return float(
        jax.vmap(policy.actor)(demos.observations[rows]).log_prob(demos.actions[rows]).sum()
    )


def _claims(trials: Trials, world: World, few: Task, many: Task) -> Iterator[Claim]:
    own, clone, alone = (trials.score(few, x) for x in (SHAPED[0], CLONE, ALONE[0]))
    yield Claim(
        f"{world.name}: from {world.shown[0]} steps, SHAIL clearly beats cloning and RL alone",
        "it beats both",
        f"{own:.1f} against {clone:.1f} and {alone:.1f}",
        all(clearly_positive(trials.lead(few, SHAPED[0], x)) for x in (CLONE, ALONE[0])),
    )
    for task, shown in (few, world.shown[0]), (many, world.shown[-1]):
        own, clone, alone = (trials.score(task, x) for x in (SHAPED[1], CLONE, ALONE[1]))
        yield Claim(
            f"{world.name}: from {shown} steps, a conflicting reward does at most {LITTLE:.0%} of "
            "the harm that it does alone",
            "little harm",
            f"{own:.1f}, between cloning's {clone:.1f} and {alone:.1f}",
            clone - own <= LITTLE * (clone - alone),
        )


def _by_demonstrations(trials: Trials, world: World, tasks: list[Task]) -> Chart:
    shown = {task.name: steps for task, steps in zip(tasks, world.shown, strict=True)}
    rows = trials.scores.filter(pl.col("task").is_in(shown))
    lines = bands(
        rows.with_columns(pl.col("task").replace_strict(shown)), "agent", "task", "earned"
    )
    ordered = {name: lines[name] for name in (SHAPED[0], CLONE, ALONE[0], SHAPED[1], ALONE[1])}
    return Chart(world.name, "Demonstrated steps", "Return", ordered, log_x=True)
