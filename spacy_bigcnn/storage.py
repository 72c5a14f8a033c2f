"""A model as a few named files: safetensors and JSON, with a format version and checksums."""

import json
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from .errors import InputError, MismatchedWeights
from .model import Architecture, FrozenNetwork, Model, Weights
from .text.folding import Folding

FORMAT_VERSION = 2

_MANIFEST = "tagger.json"
_WEIGHTS, _FEATURES, _DICTIONARY = "weights.safetensors", "features.safetensors", "dictionary.json"
_FROZEN = "frozen-{}.safetensors"


class Saved(NamedTuple):
    """What a pipe saves.

    :param labels: In the order of their tags.
    :param model: None if the pipe was never initialised.
    :param dictionary: The user's terms, from `Dictionary.to_bytes`.
    """

    labels: tuple[str, ...]
    model: Model | None
    dictionary: bytes


def dump(saved: Saved, *, half: bool = False) -> dict[str, bytes]:
    """Serialise `saved` as file contents by file name. `half` stores the weights in 16 bits."""
    files, model = {_DICTIONARY: saved.dictionary}, saved.model
    if model:
        precision = np.float16 if half else np.float32
        for name, weights in _weights_by_file(model).items():
            files[name] = safetensors.numpy.save(
                {n: np.ascontiguousarray(w, precision) for n, w in weights.items()}
            )
        arrays = {"folding": model.folding.changes}
        for name, feature in model.architecture.features.items():
            arrays |= {f"{name}/{key}": np.ascontiguousarray(array) for key, array in feature.state().items()}
        files[_FEATURES] = safetensors.numpy.save(arrays)
    manifest = {
        "format": FORMAT_VERSION,
        "labels": saved.labels,
        "temperature": model.temperature if model else 1.0,
        "frozen": [
            {
                "labels": sorted(each.label_indexes),
                "temperature": each.temperature,
                "weights": [*each.weights],
            }
            for each in (model.frozen if model else ())
        ],
        "crc32": {name: zlib.crc32(content) for name, content in files.items()},
    }
    return {**files, _MANIFEST: json.dumps({**manifest, "own_crc32": _checksum(manifest)}, indent=2).encode()}


def _weights_by_file(model: Model) -> dict[str, Weights]:
    """A frozen network's file leaves out what training has not changed, such as a table of word vectors."""
    return {_WEIGHTS: model.weights} | {
        _FROZEN.format(n): {
            name: weight
            for name, weight in network.weights.items()
            if not np.array_equal(weight, model.weights[name])
        }
        for n, network in enumerate(model.frozen)
    }


def restore(architecture: Architecture, read: Callable[[str], bytes], *, origin: str) -> Saved:
    """Check and parse the files that `read` gives by name.

    :param architecture: From the saved config.
    :param origin: The place to name in errors.
    """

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
    labels = tuple(manifest["labels"])
    if _WEIGHTS not in files:
        return Saved(labels, None, files[_DICTIONARY])
    architecture, arrays = architecture.with_new_features(), safetensors.numpy.load(files.pop(_FEATURES))
    for name, feature in architecture.features.items():
        prefix = f"{name}/"
        try:
            feature.load({key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)})
        except KeyError as error:
            raise MismatchedWeights(name) from error
    weights = safetensors.numpy.load(files.pop(_WEIGHTS))
    frozen = []
    for n, entry in enumerate(manifest.get("frozen", ())):
        stored = weights | safetensors.numpy.load(files.pop(_FROZEN.format(n)))
        own = {name: stored[name] for name in entry["weights"]}
        frozen.append(FrozenNetwork(frozenset(entry["labels"]), own, entry["temperature"]))
    folding = Folding(arrays["folding"])
    model = Model(architecture, labels, folding, weights, manifest["temperature"], tuple(frozen))
    return Saved(labels, model, files[_DICTIONARY])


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
