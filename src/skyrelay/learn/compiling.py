"""`eqx.filter_jit`, with XLA told what to spend its time on."""

from collections.abc import Callable
from functools import cache, lru_cache, partial, wraps
from typing import Any

import equinox as eqx
import jax
from jax.core import Tracer

Options = dict[str, Any]

# Compiling takes a third less time, and tight loops run a little more slowly.
SOON: Options = {"xla_backend_optimization_level": 1}
# For code that runs once on little data, where compiling is all of the wait.
AT_ONCE: Options = {"xla_backend_optimization_level": 0}
# For long training loops. Processors without vectors this wide use their own.
THOROUGHLY: Options = {"xla_cpu_prefer_vector_width": 512}


def compiled[**Arguments, Result](
    options: Options, donate: Any = "none"
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        # Not on import: asking XLA starts it, and `jax.distributed.initialize` must come first.
        @cache
        def jitted(inner: bool) -> Callable[Arguments, Result]:
            # Only an outermost call may have options.
            told: Options = {} if inner else {"compiler_options": known(options)}
            return eqx.filter_jit(function, donate=donate, **told)

        @wraps(function)
        def call(*values: Arguments.args, **named: Arguments.kwargs) -> Result:
            inner = any(isinstance(x, Tracer) for x in jax.tree.leaves((values, named)))
            return jitted(inner)(*values, **named)

        return call

    return decorate


def bound[Result](function: Callable[..., Result], model: Any) -> Callable[..., Result]:
    """`function` with `model` as its first argument, compiled for calling at every step.

    `eqx.filter_jit` takes a model apart at each call, which costs more than a step does.
    """
    leaves, structure = jax.tree.flatten(model)
    arrays, constants = eqx.partition(leaves, eqx.is_array)
    return partial(_on_arrays(function, structure, tuple(constants)), jax.device_put(arrays))


@lru_cache(maxsize=64)
def _on_arrays(function: Callable, structure: Any, constants: tuple) -> Callable:
    @wraps(function)
    def call(arrays: list, *values: Any) -> Any:
        return function(structure.unflatten(eqx.combine(arrays, list(constants))), *values)

    return jax.jit(call, compiler_options=known(SOON))


def known(options: Options) -> Options:
    """Without those that this version of XLA would refuse."""
    return {name: value for name, value in options.items() if _accepts(name, value)}


@cache
def _accepts(name: str, value: Any) -> bool:
    try:
        jax.jit(lambda: None).lower().compile({name: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True
