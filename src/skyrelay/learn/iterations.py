"""The curve of a method that iterates until it converges, and so has no budget for `Run.fit`."""

from skyrelay.learn.actors import Actor
from skyrelay.learn.curves import Row
from skyrelay.learn.problem import Problem


def log_iterations(problem: Problem, figures: list[Row], result: Actor) -> None:
    """Add a phase with a row for each iteration. If asked to, the last evaluates the result."""
    run = problem.run
    with run.curve.phase(problem.method, 0):
        for number, each in enumerate(figures, 1):
            row = {"phase": problem.method, "iterations": number} | each
            if run.evaluate and number == len(figures):
                row["evaluation"] = run.evaluate(result)
            run.curve.add(row, number)
