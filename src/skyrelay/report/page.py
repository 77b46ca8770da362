"""A page is one HTML file that holds its own styles, scripts and data, and asks for nothing."""

import gzip
import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from skyrelay.atomic import replacing

STATIC = files("skyrelay.report") / "static"
# In the order in which they depend on one another. The page's own script comes last.
SHARED_SCRIPTS = ("base", "shapes", "map", "chart", "explorer")

TEMPLATES = Environment(
    loader=PackageLoader("skyrelay.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["thousands"] = "{:,.0f}".format


def write_page(path: Path | str, name: str, data: dict[str, Any], **context: Any) -> None:
    """Fill the template `name` with `context`, and hand `data` to the script of the same name."""
    script = "\n".join(_text(f"{part}.js") for part in (*SHARED_SCRIPTS, name))
    encoded = json.dumps(data, default=_columns, separators=(",", ":"), allow_nan=False).encode()
    page = TEMPLATES.get_template(f"{name}.html").render(
        style=_text("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=b64encode(gzip.compress(encoded, compresslevel=6, mtime=0)).decode(),
        world=b64encode((STATIC / "world.json.gz").read_bytes()).decode(),
        **context,
    )
    with replacing(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")


def _text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _columns(table: pl.DataFrame) -> dict[str, list[Any]]:
    """A table for JSON, column by column, with times as seconds since 1970."""
    table = table.with_columns(pl.col(pl.Datetime).dt.epoch("s")).fill_nan(None)
    return table.to_dict(as_series=False)
