from importlib.resources import files
from pathlib import Path

from ..errors import InputError

_FOLDER = Path(str(files("spacy_bigcnn.configs")))


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.cfg"))


def preset_path(preset: str) -> Path:
    """The config of a named preset, or the user's own file."""
    if preset in preset_names():
        return _FOLDER / f"{preset}.cfg"
    if Path(preset).is_file():
        return Path(preset)
    raise InputError(f"{preset} is neither a config file nor a preset ({', '.join(preset_names())}).")
