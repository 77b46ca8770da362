"""Observations and actions, as learners see them whatever their space."""

from dataclasses import replace
from math import prod
from typing import Any, Self

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, PyTree

from skyrelay.problems import InputError

# The bounds of an action are coded as this, so that a tanh can reach them.
REACH = 0.9
SMALLEST_IMAGE = 7  # pixels a side
MOST_CHOICES = 256  # whole-numbered actions that span more are amounts


class Part(eqx.Module):
    """One array of an observation. A layout is a part, or a dict or tuple of layouts."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    choices: range | None = None  # of each entry, if entries are categories

    @classmethod
    def holding(cls, shape: tuple[int, ...], dtype: np.dtype) -> Self:
        part = cls(tuple(map(int, shape)), "uint8" if dtype == np.uint8 else "float32")
        return part if part.is_image else cls(part.shape)

    def __str__(self) -> str:
        among = f" from {self.choices[0]} to {self.choices[-1]}" if self.choices else ""
        return f"shape {self.shape}{among}"

    @property
    def is_image(self) -> bool:
        """Bytes in two dimensions, or anything in three, with channels first or last."""
        planar = len(self.shape) == 3 or (len(self.shape) == 2 and self.dtype == "uint8")
        return planar and not self.choices and sorted(self.shape)[-2] >= SMALLEST_IMAGE


def per_part(function: Any, layout: PyTree, *observations: PyTree) -> PyTree:
    return jax.tree.map(function, layout, *observations, is_leaf=lambda x: isinstance(x, Part))


def parts_of(layout: PyTree) -> list[Part]:
    return jax.tree.leaves(layout, is_leaf=lambda x: isinstance(x, Part))


def layout_of(space: gym.Space) -> PyTree:
    match space:
        case gym.spaces.Dict():
            return {name: layout_of(part) for name, part in space.items()}
        case gym.spaces.Tuple():
            return tuple(map(layout_of, space))
        case gym.spaces.Box() | gym.spaces.MultiBinary():
            return Part.holding(space.shape, np.dtype(space.dtype))
        case gym.spaces.Discrete():
            return Part((), "int32", range(space.start, space.start + space.n))
        case gym.spaces.MultiDiscrete():
            ends = space.start.min(), (space.start + space.nvec).max()
            return Part(space.shape, "int32", range(*ends))
    raise InputError(
        f"Observations of {type(space).__name__} are not supported. Wrap the environment so that "
        "they are a Box, Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of those."
    )


def layout_like(rows: PyTree) -> PyTree:
    """Of observations that are stacked along their first axis."""
    return jax.tree.map(lambda x: Part.holding(x.shape[1:], x.dtype), rows)


def as_arrays(layout: PyTree, observation: Any) -> PyTree:
    """One observation or many, in the layout's containers and types."""
    if isinstance(layout, Part):
        return np.array(observation, layout.dtype)
    if isinstance(layout, dict):
        return {name: as_arrays(part, observation[name]) for name, part in layout.items()}
    return tuple(as_arrays(*pair) for pair in zip(layout, observation, strict=True))


def describe(layout: PyTree) -> str:
    return str(per_part(str, layout)).replace("'", "")


class Amounts(eqx.Module):
    """Continuous actions. They are coded as flat vectors between -1 and 1."""

    centre: Array
    half_width: Array
    least: Array
    most: Array

    @classmethod
    def between(cls, least: ArrayLike, most: ArrayLike) -> Self:
        low, high = np.asarray(least, np.float32), np.asarray(most, np.float32)
        # Rounding to 32 bits must not widen the bounds.
        low, high = (
            np.nextafter(low, np.where(low < least, high, low)),
            np.nextafter(high, np.where(high > most, low, high)),
        )
        half_width = np.where(high > low, high / 2 - low / 2, 1)
        return cls(*jax.device_put((low / 2 + high / 2, half_width, low, high)))

    @property
    def size(self) -> int:
        return prod(self.centre.shape)

    def encode(self, actions: np.ndarray) -> np.ndarray:
        """Of actions that are stacked along their first axis."""
        centre, half_width = (np.asarray(x).ravel() for x in (self.centre, self.half_width))
        flat = (actions.reshape(len(actions), -1) - centre) / half_width
        return REACH * np.clip(flat, -1, 1)

    def decode(self, code: Array) -> Array:
        action = self.centre + self.half_width * code.reshape(self.centre.shape) / REACH
        return jnp.clip(action, self.least, self.most)

    def limited_to(self, *actions: Array) -> Self:
        shown = np.concatenate(
            [np.reshape(x, (-1, *self.centre.shape)) for x in actions], dtype=np.float32
        )
        least, most = jax.device_put((shown.min(0), shown.max(0)))
        return replace(self, least=least, most=most)

    def within(self, other: Amounts | Choices) -> Self | None:
        """The same code under the other's bounds, if it can stand for those actions."""
        if not isinstance(other, Amounts) or other.size != self.size:
            return None
        centre, half_width = (x.reshape(other.centre.shape) for x in (self.centre, self.half_width))
        return type(self)(centre, half_width, other.least, other.most)

    def __str__(self) -> str:
        return f"amounts of shape {self.centre.shape}"

    def misfit(self, actions: np.ndarray) -> str | None:
        if prod(actions.shape[1:]) != self.size:
            return f"have shape {actions.shape[1:]}, not {self.centre.shape}"
        shown, slack = actions.reshape(-1, *self.centre.shape), 0.02 * np.asarray(self.half_width)
        least, most = np.asarray(self.least), np.asarray(self.most)
        if np.any((shown < least - slack) | (shown > most + slack)):
            return (
                f"run from {shown.min(0)} to {shown.max(0)}, beyond the bounds {least} and "
                f"{most}: rescale them, or clip them if the environment does"
            )
        return None


class Choices(eqx.Module):
    """Discrete actions. They are coded from 0."""

    among: range

    @property
    def size(self) -> int:
        return len(self.among)

    def encode(self, actions: np.ndarray) -> np.ndarray:
        return actions.reshape(-1).astype(np.int32) - self.among.start

    def decode(self, code: Array) -> Array:
        return code + self.among.start

    def within(self, other: Amounts | Choices) -> Choices | None:
        return other if isinstance(other, Choices) and set(self.among) <= set(other.among) else None

    def __str__(self) -> str:
        return f"choices from {self.among[0]} to {self.among[-1]}"

    def misfit(self, actions: np.ndarray) -> str | None:
        if prod(actions.shape[1:]) == 1 and np.isin(actions, self.among).all():
            return None
        return f"are not {self}"


Actions = Amounts | Choices


def actions_like(shown: np.ndarray) -> Actions:
    """Single whole numbers are taken for choices, and all else for amounts."""
    if shown.dtype.kind == "i" and shown.ndim == 1 and np.ptp(shown) < MOST_CHOICES:
        return Choices(range(shown.min(), shown.max() + 1))
    return Amounts.between(*np.atleast_1d(shown.min(axis=0), shown.max(axis=0)))


def actions_of(space: gym.Space, shown: np.ndarray | None = None) -> Actions:
    """Where the space has no bounds, the `shown` actions set them."""
    if isinstance(space, gym.spaces.Discrete):
        return Choices(range(space.start, space.start + space.n))
    if not isinstance(space, gym.spaces.Box) or not np.issubdtype(space.dtype, np.floating):
        raise InputError(
            f"Actions of {space} are not supported. Wrap the environment so that they are "
            "Discrete, or a Box of floats."
        )
    if max(np.abs(space.low).max(), np.abs(space.high).max()) < 1e30:
        return Amounts.between(space.low, space.high)
    if shown is None or prod(shown.shape[1:]) != space.low.size:
        raise InputError(
            f"Actions of {space} have no bounds. Give the space some, or give demonstrations of "
            "that shape."
        )
    rows = shown.reshape(-1, *space.shape)
    return Amounts.between(rows.min(axis=0), rows.max(axis=0))


class Spaces(eqx.Module):
    layout: PyTree
    actions: Actions

    @classmethod
    def of(cls, env: Any, shown: np.ndarray | None = None) -> Self:
        """Of a Gymnasium environment, single or vector, or of a simulator."""
        prefix = "single_" if isinstance(env, gym.vector.VectorEnv) else ""
        observations, actions = (
            getattr(env, f"{prefix}{x}_space") for x in ("observation", "action")
        )
        return cls(layout_of(observations), actions_of(actions, shown))
