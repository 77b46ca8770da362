"""The parts that methods are composed from. Nothing here knows of aircraft."""
