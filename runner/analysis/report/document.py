"""Makes one HTML file of a template, with its style, scripts and data inside."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from runner.analysis.display import plural, printable

_HERE = Path(__file__).parent


def render(template: str, scripts: Sequence[str], with_plotly: bool, **values: Any) -> str:
    """The page may run these scripts of this folder, and nothing else."""
    sources = [(_HERE / name).read_text(encoding="utf-8") for name in scripts]
    if with_plotly:
        from plotly.offline import get_plotlyjs

        sources.insert(0, get_plotlyjs())
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "plural": plural}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(template).render(
        style=(_HERE / "report.css").read_text(encoding="utf-8"),
        scripts=sources,
        script_hashes=[base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in sources],
        **values,
    )
