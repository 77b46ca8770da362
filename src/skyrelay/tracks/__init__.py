"""Flights as tables: reading, cleaning, airports, routes, errors and export."""
