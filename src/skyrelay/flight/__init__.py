"""The aircraft as a learning problem."""
