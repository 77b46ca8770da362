"""skyrelay's speed beside its peers. `make bench` runs it; docs/speed.md has the results."""
