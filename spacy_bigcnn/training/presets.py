"""The bundled training configs, and applying and checking the user's overrides."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from spacy.language import DEFAULT_CONFIG
from thinc.api import Config

from ..errors import InputError
from ..pipeline.loading import locate

_FOLDER = Path(str(files("spacy_bigcnn.configs")))
_SIZES = {"width", "depth", "heads", "layers", "projection", "steps", "size", "eval_frequency"}
_RATES = {"drop", "dropout", "average_decay"}


def preset_names() -> list[str]:
    """What `--preset` accepts besides a path: the bundled configs, in alphabetical order."""
    return sorted(path.stem for path in _FOLDER.glob("*.cfg"))


def preset_path(preset: str) -> Path:
    """The config of a named preset, or the user's own file."""
    if preset in preset_names():
        return _FOLDER / f"{preset}.cfg"
    if Path(preset).is_file():
        return Path(preset)
    raise InputError(f"{preset} is neither a config file nor a preset ({', '.join(preset_names())}).")


def make_config(
    preset: str, overrides: Mapping[str, Any] | None = None, *, source: str | None = None
) -> Config:
    """Read a training config, apply overrides and check them.

    :param preset: A preset's name, or the path of a config file.
    :param overrides: Values by dotted name, such as "training.max_epochs".
    :param source: A pipeline whose `ner` pipe is trained further, in place of the preset's own model.
    """
    overrides = dict(overrides or {})
    try:
        config = Config().from_str(preset_path(preset).read_text("utf-8-sig"), interpolate=False)
    except ConfigValidationError as error:
        raise config_error(error) from None
    if source:
        config["components"]["ner"] = {"source": locate(source)}
        config["initialize"]["components"] = {}
    for name, value in overrides.items():
        *sections, key = name.split(".")
        block: Any = config
        for section in sections:
            block = block.get(section)
            if not isinstance(block, dict):
                raise InputError(f"--{name}: the config has no section [{'.'.join(sections)}].")
        if source and (
            sections == ["components", "ner"] or (sections == ["paths"] and key not in ("train", "dev"))
        ):
            raise InputError(f"--from keeps that model's features and settings, so it takes no --{name}.")
        if sections == ["paths"] and key not in block:
            raise InputError(f"The preset {preset} does not use --{key.replace('_', '-')}.")
        # spaCy checks the arguments of registered functions, but passes over a misspelt plain setting.
        is_plain = len(sections) == 1 and sections[0] in ("nlp", "system", "training", "initialize")
        if not sections or (is_plain and key not in block and key not in DEFAULT_CONFIG[sections[0]]):
            raise InputError(f"--{name} is neither an option nor a setting of the config.")
        block[key] = value
    _check_ranges(config, "")
    return config


def _check_ranges(block: dict[str, Any], section: str) -> None:
    """spaCy checks types, but not that a number makes sense."""
    for key, value in block.items():
        if isinstance(value, dict):
            _check_ranges(value, f"{section}{key}.")
        elif key in _SIZES and isinstance(value, int) and value < 1:
            raise InputError(f"{section}{key} must be at least 1.")
        elif key in _RATES and type(value) in (int, float):
            if not 0 <= value < 1:
                raise InputError(f"{section}{key} must be at least 0 and below 1.")
            block[key] = float(value)  # spaCy would mistake the integer 0 for a schedule of dropout rates.


def config_error(error: ConfigValidationError) -> InputError:
    """spaCy's validation `error` in one line, without the dump of the config that it ends with."""
    return InputError(" ".join(str(error).split("\n{")[0].split()))
