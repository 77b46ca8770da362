"""Small simulators written in JAX."""
