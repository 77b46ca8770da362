"""The structure of a pytree as JSON, so that a policy loads without the code that trained it."""

from dataclasses import fields
from itertools import chain, repeat
from typing import Any

import equinox as eqx
import jax
import numpy as np

from skyrelay.learn import (
    actors,
    encoding,
    goals,
    hierarchy,
    levels,
    mixed,
    networks,
    q_actor,
    spaces,
    tabular,
)
from skyrelay.learn.saving import plain_values

# Only these are ever built from a file. Their names and fields are part of its format.
_CLASSES = {
    cls.__name__: cls
    for cls in (
        actors.Reflex,
        encoding.Convolution,
        encoding.Encoder,
        encoding.Moments,
        encoding.Sense,
        goals.Achieved,
        goals.Coordinates,
        hierarchy.RelayPolicy,
        levels.PlainHigh,
        levels.PlainLow,
        mixed.Mixed,
        networks.Dense,
        networks.Network,
        q_actor.QActor,
        spaces.Amounts,
        spaces.Choices,
        spaces.Part,
        spaces.Spaces,
        tabular.Table,
        tabular.Timetable,
    )
}


class ForeignPartError(LookupError):
    """The blueprint names a class of the user's own, and nothing like it was given."""


def blueprint(node: Any) -> Any:
    if node is None or isinstance(node, bool | int | float | str):
        return node
    if eqx.is_array(node):
        return {"array": [node.shape, str(node.dtype)]}
    if isinstance(node, range):
        return {"range": [node.start, node.stop]}
    if type(node) is tuple:
        return {"tuple": [blueprint(each) for each in node]}
    if type(node) is dict:
        return {"dict": [[name, blueprint(each)] for name, each in node.items()]}
    if type(node) in _CLASSES.values():
        parts = {field.name: blueprint(getattr(node, field.name)) for field in fields(node)}
        return {type(node).__name__: parts}
    return {"foreign": [type(node).__name__, plain_values(node)]}


def blank(plan: Any, like: Any = None) -> Any:
    """The pytree of a blueprint, with arrays yet to be filled. Foreign parts come from `like`."""
    if not isinstance(plan, dict):
        return plan
    ((kind, content),) = plan.items()
    match kind:
        case "array":
            return jax.ShapeDtypeStruct(tuple(content[0]), np.dtype(content[1]))
        case "range":
            return range(*content)
        case "tuple":
            return tuple(map(blank, content, chain(like or (), repeat(None)), strict=False))
        case "dict":
            return {name: blank(each) for name, each in content}
        case "foreign":
            if blueprint(like) != plan:
                raise ForeignPartError(content[0])
            return like
    parts = {name: blank(each, getattr(like, name, None)) for name, each in content.items()}
    return _CLASSES[kind](**parts)
