import jax
import jax.numpy as jnp

from skyrelay.learn.compiling import THOROUGHLY, compiled


def test_an_option_that_xla_does_not_know_is_left_out():
    assert compiled({"xla_cpu_long_gone": True})(jnp.negative)(jnp.array(2)) == -2


def test_a_function_with_options_can_be_called_from_compiled_code():
    assert jax.jit(compiled(THOROUGHLY)(jnp.negative))(2) == -2
