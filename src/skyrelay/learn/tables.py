"""Demonstrations in a plain table, with one row a step."""

import csv
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from string import digits
from typing import Any

import numpy as np
import polars as pl

from skyrelay.problems import InputError
from skyrelay.progress import note
from skyrelay.text import decoded

# The columns that play each role unless the caller names them, in any letter case.
_NUMBERED = r"([_. ]?\d+|[_. ][a-z_.\d]+)?"
USUAL_NAMES = {
    "episode": r"(episode|trajectory|demo)([_ ]?(id|index|number))?",
    "step": r"step|time_?step|frame_index|timestamp|time|(?-i:t)",
    "observation": rf"(obs|observations?|states?){_NUMBERED}",
    "next_observation": rf"next[_. ](obs|observations?|states?){_NUMBERED}",
    "achieved_goal": rf"achieved_goal{_NUMBERED}",
    "desired_goal": rf"desired_goal{_NUMBERED}",
    "action": rf"(act|actions?){_NUMBERED}",
    "reward": r"(next\.)?rewards?",
    "terminated": r"terminated|terminations?|terminals?",
    "truncated": r"truncated|truncations?|timeouts?",
    "done": r"(next\.)?dones?",
}
# Columns that are named like observations or actions, but hold the future or a learner's notes.
NOT_INPUTS = (
    r"[_. ](next|prev|previous|values?|probs?|logp|log_?probs?|logits?|mask|is_pad)([_. ]|\d|$)"
)
CLOCKS = "t", "time", "timestamp"  # a count of steps orders rows better
JOINED = "observation", "next_observation", "achieved_goal", "desired_goal", "action"
GOALS = "achieved_goal", "desired_goal"


def episodes_in(source: Any, named: Mapping[str, Any]) -> tuple[list, list, list | None, list]:
    """The arguments of `Episodes.from_arrays`."""
    table = _read(source).filter(~pl.all_horizontal(pl.all().is_null()))
    roles = _roles(table, named)
    table = _in_order(table, roles)
    ends = np.cumsum(table["#episode"].rle().struct["len"].to_numpy())
    rows = np.split(np.arange(table.height), ends[:-1])
    # A last row with no action holds the state in which its episode ended.
    idle = table.select(pl.all_horizontal(pl.col(roles["action"]).is_null())).to_series().to_numpy()
    acted = [each[:-1] if idle[each[-1]] else each for each in rows]
    if idle[np.concatenate(acted)].any():
        raise InputError("An action is missing from the table before the last row of its episode.")
    actions = _values(table.with_columns(pl.col(roles["action"]).forward_fill()), roles["action"])
    if idle.any() and actions.ndim == 1 and (actions % 1 == 0).all():
        actions = actions.astype(int)  # pandas makes floats of whole numbers with gaps
    rewards = _values(table, roles["reward"]) if roles["reward"] else None
    if rewards is not None and np.nan_to_num(rewards[idle]).any():
        raise InputError(
            "A row with no action has a reward. Put each beside the action that earned it."
        )

    seen = {name: _values(table, roles[name]) for name in ("observation", *GOALS) if roles[name]}
    observations = [{name: part[each] for name, part in seen.items()} for each in rows]
    if roles["next_observation"] and not roles["achieved_goal"]:
        later = _values(table, roles["next_observation"])
        for episode, each in zip(observations, acted, strict=True):
            episode |= {name: part[[*each, each[-1]]] for name, part in seen.items()}
            episode["observation"][-1] = later[each[-1]]
    ended = _flags(table, roles["terminated"])
    return (
        observations if len(seen) > 1 else [episode["observation"] for episode in observations],
        [actions[each] for each in acted],
        None if rewards is None else [rewards[each] for each in acted],
        [ended[each].any() for each in rows],
    )


def _read(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if hasattr(source, "reset_index"):  # pandas; Arrow takes no cells of several dimensions
        frame = source.reset_index(drop=not any(source.index.names))
        cells = frame.select_dtypes(object).map(lambda x: x.tolist() if hasattr(x, "tolist") else x)
        return pl.from_pandas(frame.assign(**cells))
    if not isinstance(source, str | PathLike):
        return pl.DataFrame(source)
    path = Path(source)
    readers = {".parquet": pl.read_parquet, ".jsonl": pl.read_ndjson, ".xlsx": pl.read_excel}
    try:
        return readers.get(path.suffix.lower(), _delimited)(path)
    except (OSError, csv.Error, pl.exceptions.PolarsError) as problem:
        raise InputError(f"{path}: not a table that can be read ({problem}).") from None


def _delimited(path: Path) -> pl.DataFrame:
    text = decoded(path.read_bytes()).lstrip()
    separator = csv.Sniffer().sniff(text.partition("\n")[0], ",;\t|").delimiter
    table = pl.read_csv(text.encode(), separator=separator, infer_schema_length=None)
    return table.rename(str.strip)


def _roles(table: pl.DataFrame, named: Mapping[str, Any]) -> dict[str, list[str]]:
    if unknown := set(named) - set(USUAL_NAMES):
        raise InputError(f"{unknown.pop()!r} is not one of {', '.join(USUAL_NAMES)}.")
    given = {role: [x] if isinstance(x, str) else list(x) for role, x in named.items()}
    taken = {name for names in given.values() for name in names}
    free = [name for name, kind in table.schema.items() if name not in taken and kind != pl.Struct]
    roles = {role: _usual(role, free) for role in USUAL_NAMES} | given
    have = f"The table's columns are {', '.join(table.columns)}"
    for role, names in roles.items():
        if absent := set(names) - set(table.columns):
            raise InputError(f"There is no column {absent.pop()!r}. {have}.")
        needed = role in ("observation", "action") or (
            role == "episode"
            and not (roles["done"] or (roles["terminated"] and roles["truncated"]))
        )
        if needed and not names:
            raise InputError(f'{have}. Say which holds the {role}, as {role}="name".')
    if table.is_empty():
        raise InputError("The table has no rows.")
    note("; ".join(f"{role}: {', '.join(names)}" for role, names in roles.items() if names) + ".")
    if roles["done"] and roles["reward"] and not (roles["terminated"] or roles["truncated"]):
        raise InputError(
            f"Column {roles['done'][0]!r} does not say whether an episode came to its end or was "
            "cut short. Name it as terminated=... or truncated=..., or add both columns."
        )
    return roles


def _usual(role: str, columns: list[str]) -> list[str]:
    """The columns whose names suggest a role: numbered ones in order, or else the likeliest."""
    usual = USUAL_NAMES[role]
    found = [name for name in columns if re.fullmatch(usual, name.strip(), re.IGNORECASE)]
    if role not in JOINED:
        return sorted(found, key=lambda name: name.lower() in CLOCKS)[:1]
    found = [name for name in found if not re.search(NOT_INPUTS, name, re.IGNORECASE)]
    if len({name.rstrip(digits) for name in found}) == 1:
        return sorted(found, key=lambda name: (len(name), name))
    return found


def _in_order(table: pl.DataFrame, roles: dict[str, list[str]]) -> pl.DataFrame:
    """By episode, as first met, and by step; with each row's episode in the column `#episode`."""
    if not roles["episode"]:
        over = np.any(
            [_flags(table, roles[x]) for x in ("terminated", "truncated", "done")], axis=0
        )
        return table.with_columns(pl.Series("#episode", np.cumsum(over) - over))
    if any(table[name].has_nulls() for name in roles["episode"]):
        raise InputError(f"Column {roles['episode'][0]!r} is empty in some rows.")
    numbered = table.with_row_index("#episode").with_columns(
        pl.col("#episode").min().over(roles["episode"])
    )
    steps = roles["step"]
    numbered = numbered.with_columns(_ordinal(numbered[name]) for name in steps)
    if steps and (twice := numbered.filter(pl.struct("#episode", *steps).is_duplicated())).height:
        raise InputError(
            f"Episode {twice[roles['episode'][0]][0]!r} has {steps[0]} {twice[steps[0]][0]} more "
            "than once. Name all the columns that tell episodes apart, as episode=[...]."
        )
    return numbered.sort("#episode", *steps, maintain_order=True)


def _ordinal(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    text = column.str.strip_chars()
    try:
        return text.str.to_datetime() if text.str.contains(r"^\d{4}-").all() else _parsed(text)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {column.name!r} holds neither numbers nor ISO times. If the rows are in "
            "order, pass step=[]."
        ) from None


def _flags(table: pl.DataFrame, names: list[str]) -> np.ndarray:
    if not names:
        return np.zeros(table.height, bool)
    words = table[names[0]].cast(pl.String).str.to_lowercase().fill_null("0")
    return words.is_in(["1", "1.0", "true", "yes"]).to_numpy()


def _values(table: pl.DataFrame, names: list[str]) -> np.ndarray:
    """One column in its own shape, or several side by side."""
    arrays = [_array(table[name]) for name in names]
    if len(arrays) == 1:
        return arrays[0]
    return np.hstack([array.reshape(len(array), -1) for array in arrays])


def _array(column: pl.Series) -> np.ndarray:
    name, shape = column.name, [len(column)]
    try:
        if column.dtype == pl.String:
            column = _parsed(column.str.strip_chars())
        while isinstance(column.dtype, pl.List | pl.Array):
            lists = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
            if (lengths := lists.list.len()).n_unique() > 1:
                raise InputError(f"The lists in column {name!r} are missing or differ in length.")
            shape.append(lengths[0])
            column = lists.explode()
        whole = column.dtype.is_integer() or column.dtype == pl.Boolean
        return (column if whole else column.cast(pl.Float64)).to_numpy().reshape(shape)
    except pl.exceptions.PolarsError:
        raise InputError(f"Column {name!r} holds neither numbers nor lists of numbers.") from None


def _parsed(text: pl.Series) -> pl.Series:
    """Lists as Python and NumPy print them, or numbers with a decimal comma."""
    if text.str.starts_with("[").all():
        return text.str.extract_all(r"[^\[\],;\s]+").cast(pl.List(pl.Float64))
    return text.str.replace(",", ".").cast(pl.Float64)
