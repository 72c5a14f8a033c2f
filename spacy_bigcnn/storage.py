"""A Tagger as a few named files: safetensors and JSON, with a format version and checksums."""

import json
import zlib
from collections.abc import Callable

import numpy as np
import safetensors.numpy
import safetensors.torch

from .errors import InputError
from .features.folding import Folding
from .tagger import Tagger

FORMAT_VERSION = 1

_MANIFEST = "tagger.json"
_WEIGHTS, _FEATURES, _DICTIONARY = "weights.safetensors", "features.safetensors", "dictionary.json"


def dump(tagger: Tagger, *, half: bool = False) -> dict[str, bytes]:
    """The files' contents by name. `half` stores the weights in 16 bits."""
    files = {_DICTIONARY: tagger.dictionary.to_bytes()}
    if tagger.is_fitted:
        weights = {name: weight.cpu().contiguous() for name, weight in tagger.network.state_dict().items()}
        arrays = {"folding": tagger.folding.changes}
        for name, feature in tagger.features.items():
            arrays |= {f"{name}/{key}": np.ascontiguousarray(array) for key, array in feature.state().items()}
        files[_WEIGHTS] = safetensors.torch.save(
            {n: w.half() for n, w in weights.items()} if half else weights
        )
        files[_FEATURES] = safetensors.numpy.save(arrays)
    manifest = {
        "format": FORMAT_VERSION,
        "labels": tagger.labels,
        "temperature": tagger.temperature,
        "crc32": {name: zlib.crc32(content) for name, content in files.items()},
    }
    return {**files, _MANIFEST: json.dumps({**manifest, "own_crc32": _checksum(manifest)}, indent=2).encode()}


def restore(tagger: Tagger, read: Callable[[str], bytes], *, origin: str) -> None:
    """Fill a Tagger made from the saved config. `origin` is the place to name in errors."""

    def content(name: str) -> bytes:
        try:
            return read(name)
        except (FileNotFoundError, KeyError):
            raise InputError(f"{origin}/{name} is missing.") from None

    manifest = _parse_manifest(content(_MANIFEST), f"{origin}/{_MANIFEST}")
    files = {name: content(name) for name in manifest["crc32"]}
    for name, checksum in manifest["crc32"].items():
        if zlib.crc32(files[name]) != checksum:
            raise InputError(f"{origin}/{name} is damaged: its checksum is not the one it was saved with.")
    tagger.labels[:], tagger.temperature = manifest["labels"], manifest["temperature"]
    tagger.dictionary.from_bytes(files[_DICTIONARY])
    if _WEIGHTS in files:
        arrays = safetensors.numpy.load(files.pop(_FEATURES))
        try:
            for name, feature in tagger.features.items():
                prefix = f"{name}/"
                feature.load(
                    {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
                )
            embeddings = {name: feature.embedding() for name, feature in tagger.features.items()}
            tagger.assemble(Folding(arrays["folding"]), embeddings)
            tagger.network.load_state_dict(safetensors.torch.load(files.pop(_WEIGHTS)))
        except (KeyError, RuntimeError) as error:
            raise InputError(f"{origin} was not saved from the model that the config describes.") from error


def _parse_manifest(content: bytes, name: str) -> dict:
    try:
        manifest = json.loads(content)
        is_newer = manifest["format"] > FORMAT_VERSION
        is_whole = is_newer or manifest.pop("own_crc32") == _checksum(manifest)
    except (ValueError, KeyError, TypeError):
        is_newer = is_whole = False
    if is_newer:
        raise InputError(
            f"{name} is in format {manifest['format']}, newer than this spacy-bigcnn's: upgrade it."
        )
    if not is_whole:
        raise InputError(f"{name} is damaged.")
    return manifest


def _checksum(manifest: dict) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())
