"""Turns an entry of variants.yml into a preset and its overrides."""

from pathlib import Path
from typing import Any

import srsly

VARIANTS: dict[str, dict[str, Any]] = srsly.read_yaml(Path(__file__).with_name("variants.yml"))


def _flatten(name: str) -> dict[str, Any]:
    """`set` adds to the parent's; any other key replaces the parent's."""
    variant = dict(VARIANTS[name])
    parent = _flatten(variant.pop("like")) if "like" in variant else {}
    return {**parent, **variant, "set": {**parent.get("set", {}), **variant.get("set", {})}}


def describe(name: str, *conditions: str) -> tuple[str, dict[str, Any]]:
    """`conditions` pick further overrides: "cpu", "weibo" or "resume-cpu", say."""
    variant = _flatten(name)
    overrides = {}
    for part in ("set", *conditions):
        overrides |= variant.get(part, {})
    return variant["preset"], {key.replace("~", "components.ner.model"): v for key, v in overrides.items()}
