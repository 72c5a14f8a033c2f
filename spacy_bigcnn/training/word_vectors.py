"""Building a table of word vectors in which no two words share a row.

In a pruned table, such as that of `zh_core_web_md`, 500,000 words share 20,000 vectors. BERT's encoding of
each word on its own tells those words apart, and the shared vector adds what BERT does not know of them.
"""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..features.vectors import Vectors, principal_components, unit_rows, write_vectors
from ..files import replacing
from ..nn.basics import autocast
from ..pipeline.pretrained import load_pretrained
from ..text.folding import standard_folding

WIDTH = 300
_WORDS_PER_PART = 20_000
_MOST_PIECES = 16
_BATCH_WORDS = {"cpu": 256, "cuda": 4096}


def write_word_vectors(vectors: Vectors, bert: str, path: Path, *, device: str = "cpu") -> None:
    """Join each word's vector with BERT's encoding of it, and write the result to `path`.

    :param vectors: The words, and the vectors that they have.
    :param bert: A Hugging Face encoder's name or path.
    :param path: A .safetensors file. BERT's states are kept beside it until it is written, so a
        run that was stopped goes on from there.
    :param device: The torch device for BERT.
    """
    folded = standard_folding()(vectors.words).strings()
    rows: dict[str, int] = {}
    for word, row in zip(folded, vectors.rows.tolist()):
        rows.setdefault(word, row)  # Of words that fold alike, the lexicon would only find the first.
    words = list(rows)
    parts = path.with_name(
        f"{path.name}.{hashlib.sha256(ascii([bert, words]).encode()).hexdigest()[:8]}.parts"
    )
    components, variances = principal_components(_encode_words(words, bert, parts, device), WIDTH)
    # Halfway to whitening, since a few directions would otherwise outweigh the rest.
    own = unit_rows(components / np.maximum(variances, 1e-9) ** 0.25)
    shared = unit_rows(vectors.table.astype(np.float32))[list(rows.values())]
    joined = Vectors(words, np.arange(len(words)), np.concatenate([shared, own], axis=1))
    write_vectors(words, joined.resized(WIDTH), path)
    shutil.rmtree(parts)


def _encode_words(words: Sequence[str], bert: str, folder: Path, device: str) -> np.ndarray:
    tokenizer, encoder = load_pretrained(bert)
    encoder.to(device).eval()
    parts = []
    for start in tqdm(range(0, len(words), _WORDS_PER_PART), "Reading words", disable=None):
        stored = folder / f"{start}.npy"
        if not stored.exists():
            states = _mean_states(words[start : start + _WORDS_PER_PART], tokenizer, encoder)
            with replacing(stored) as unfinished, unfinished.open("wb") as file:
                np.save(file, states)
        parts.append(np.load(stored))
    return np.concatenate(parts, dtype=np.float32)


@torch.inference_mode()
def _mean_states(words: Sequence[str], tokenizer: Any, encoder: Any) -> np.ndarray:
    """For each word, the mean over its pieces of the upper two thirds of the layers."""
    order, size = np.argsort([len(word) for word in words]), _BATCH_WORDS[encoder.device.type]
    means = np.empty((len(words), encoder.config.hidden_size), np.float16)
    for start in range(0, len(words), size):
        which = order[start : start + size]
        batch = tokenizer(
            [words[n] for n in which],
            padding=True,
            truncation=True,
            max_length=_MOST_PIECES,
            return_special_tokens_mask=True,
            return_tensors="pt",
        ).to(encoder.device)
        is_word_piece = 1 - batch.pop("special_tokens_mask")[:, :, None]
        with autocast(encoder.device, enabled=True):
            _, *layers = encoder(**batch, output_hidden_states=True).hidden_states
        states = torch.stack(layers[len(layers) // 3 :]).float().mean(dim=0)
        means[which] = ((states * is_word_piece).sum(dim=1) / is_word_piece.sum(dim=1).clamp(min=1)).numpy(
            force=True
        )
    return means
