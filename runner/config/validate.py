"""Turns a composed config into settings, checking all that does not depend on a case."""

from __future__ import annotations

import re
from typing import Any

from runner.backends.acl.chips import model_chip
from runner.config.layers import check_layer, check_peaks, check_typed_tolerance, settle_rule
from runner.config.model import MAX_LENGTH, Settings
from runner.config.origins import BadKeyError, Origins, at_key
from runner.config.parse import parse_settings
from runner.config.tree import PLACEHOLDER, dotted, leaves
from runner.config.validate_op import check_op
from runner.dtypes import parse_dtype
from runner.errors import ConfigError, nearest, shown

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # how Python holds the bytes of another encoding


def validate(config: dict[str, Any], origins: Origins) -> Settings:
    """Rewrites `check` in `config` where the command line wins over the files, so that it can be saved."""
    try:
        _check_texts(config, origins)
        _check_op_is_chosen(config)
        settings = parse_settings(config)
        check_op(settings.op)
        if rewritten := settle_rule(settings.check, origins):
            config |= rewritten
            settings = parse_settings(config)
        _check_choices(settings)
        check_typed_tolerance(settings, origins)
        _check_limits(settings)
    except BadKeyError as error:
        raise origins.blame(error) from None
    return settings


def _check_texts(config: dict[str, Any], origins: Origins) -> None:
    texts = [(dotted(key), text) for key, text in leaves(config) if isinstance(text, str)]
    for key, text in texts:
        if _NOT_TEXT.search(text):
            raise BadKeyError(key, f"{shown(text)} is not UTF-8 text. Retype it.")
    if left := [key for key, text in texts if text == PLACEHOLDER]:
        places = [str(origins.blame(BadKeyError(key, f"replace {PLACEHOLDER}"))) for key in left[:30]]
        raise ConfigError("\n  ".join([f"Still to fill in{', among others' * (len(left) > 30)}:", *places]))


def _check_op_is_chosen(config: dict[str, Any]) -> None:
    op = config.get("op")
    if isinstance(op, str):
        raise BadKeyError("op", f"is only text here. To use that op, write `defaults: [override /op: {op}]`.")
    if op is not None:
        return
    try:
        parse_settings(config | {"op": {"name": "", "outputs": {}, "impls": {}}, "shapes": None})
    except BadKeyError as error:
        if error.key in config:  # a misspelt `experiment` or `defaults` is why there is no op
            raise
    if config.get("experiment"):
        raise BadKeyError("op", "is missing. Write `defaults: [override /op: NAME]`, or add op=NAME.")
    raise ConfigError("Name an experiment or an op, as in experiment=mhc_post_sweep. `list` shows them.")


def _check_choices(settings: Settings) -> None:
    op = settings.op
    chosen = {"impls": settings.impls, "dtypes": settings.dtypes, "op.dtypes": op.dtypes}
    for key, value in (chosen | {"shapes": settings.shapes}).items():
        if value == ():
            raise BadKeyError(key, "is empty, so there is nothing to run. List some, or write null.")
    for name in settings.impls or ():
        if name not in op.impls:
            raise BadKeyError("impls", f"'{name}' is not an impl of {op.name}. {nearest(name, op.impls)}")
    for key in ("dtypes", "op.dtypes"):
        for name in chosen[key] or ():
            with at_key(key):
                parse_dtype(name)
    running = settings.impls or op.impls
    if settings.baseline is not None and settings.baseline not in running:
        hint = "Add it to `impls`." if settings.baseline in op.impls else nearest(settings.baseline, running)
        raise BadKeyError("baseline", f"'{settings.baseline}' is not among the impls that run. {hint}")
    check_layer("check", settings.check, op)
    check_peaks(settings.peaks)
    with at_key("chip"):
        model_chip(settings.chip)


def _check_limits(settings: Settings) -> None:
    for key in ("tag", "experiment", "devices", "library_path", "search_path"):
        if len(getattr(settings, key) or ()) > MAX_LENGTH:
            raise BadKeyError(key, f"has over {MAX_LENGTH:,} characters or items. Shorten it.")
    if settings.shard is None and settings.shards > 1:
        raise BadKeyError("shards", f"needs a `shard`. Add: -m shard='range({settings.shards})'.")
    if not 0 <= (settings.shard or 0) < settings.shards:
        raise BadKeyError("shard", f"{settings.shard} is not one of shards={settings.shards}. Count from 0.")
    if not settings.output_dir.strip():
        raise BadKeyError("output_dir", "is empty. Name a folder, such as outputs.")
    devices = settings.devices
    if devices != "all" and (not devices or min(devices) < 0 or len(set(devices)) < len(devices)):
        raise BadKeyError("devices", f"{list(devices)} is not valid. List distinct ids from 0, or write all.")
