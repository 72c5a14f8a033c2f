"""Bitmaps of characters, rendered from a font when the feature is fitted."""

import os
from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.random import Generator

from ..errors import InputError, import_extra
from ..specs import ModuleSpec
from ..text.folding import Folding
from ..text.texts import Texts
from .base import Arrays, Feature, Resources

SIDE = 24  # of a bitmap, in pixels

_BLOCKS = (range(0x21, 0x7F), range(0x2010, 0x2030), range(0x3001, 0x3100), range(0x3400, 0xA000))
_SYSTEM_FONTS = (
    "wenquanyimicrohei,notosanscjksc,sourcehansanssc,wenquanyizenhei,pingfangsc,hiraginosansgb,"
    "microsoftyahei,simhei,simsun"
)
_HOW_TO_GET_A_FONT = "Give one with --font (paths.font), or install one: `apt install fonts-wqy-microhei`."


@dataclass
class Glyphs(Feature):
    """Each character's bitmap (BiGCNN, eq. 4).

    The main CJK blocks are rendered once and saved with the model, so tagging needs no font.

    :param width: How many convolution filters, and so the embedding's size.
    """

    width: int

    resources = ("font",)

    @override
    def fit(self, texts: Texts, folding: Folding, resources: Resources, rng: Generator) -> Arrays:
        codes = np.union1d(texts.codes, np.concatenate([[0], *_BLOCKS])).astype(np.int32)
        self.load({"codes": codes, "bitmaps": np.packbits(draw(codes, resources.font()), axis=2)})
        return {}

    @override
    def embedding(self) -> ModuleSpec:
        return ModuleSpec("GlyphEmbedding", width=self.width)

    def __call__(self, texts: Texts, rng: Generator | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distinct characters' bitmaps (distinct, side, side), and each character's index (chars,)."""
        distinct, inverse = np.unique(texts.codes, return_inverse=True)
        return np.unpackbits(self._bitmaps[rows_of(distinct, self._codes)], axis=2), inverse

    @override
    def state(self) -> Arrays:
        return {"codes": self._codes, "bitmaps": self._bitmaps}

    @override
    def load(self, state: Arrays) -> None:
        self._codes, self._bitmaps = state["codes"], state["bitmaps"]


def rows_of(codes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The index of each of the `codes` in the sorted `known`, or 0 for one that is not there."""
    rows = np.searchsorted(known, codes) % len(known)
    return np.where(known[rows] == codes, rows, 0)


def draw(codes: np.ndarray, font_path: str | None) -> np.ndarray:
    """Render `codes` as bitmaps (codes, 24, 24) of 0 and 1, blank where the font has no glyph.

    :param font_path: None looks for a Chinese font on the system.
    """
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame = import_extra("pygame", extra="train")
    import_extra("pygame.freetype", extra="train")

    pygame.freetype.init()
    font_path = font_path or pygame.font.match_font(_SYSTEM_FONTS)
    if not font_path:
        raise InputError(f"The glyph feature needs a Chinese font, and none was found. {_HOW_TO_GET_A_FONT}")
    try:
        font = pygame.freetype.Font(font_path, SIDE)
    except OSError:
        raise InputError(f"{font_path} is not a font file. {_HOW_TO_GET_A_FONT}") from None
    if not all(font.get_metrics("中文的们这")):
        raise InputError(f"{font_path} has no Chinese glyphs. {_HOW_TO_GET_A_FONT}")
    font.antialiased = False
    bitmaps = np.zeros((len(codes), SIDE, SIDE), np.uint8)
    for bitmap, character in zip(bitmaps, map(chr, codes)):
        if character.isprintable() and font.get_metrics(character)[0]:
            pixels, (width, height) = font.render_raw(character)
            glyph = np.frombuffer(pixels, np.uint8).reshape(height, width)[:SIDE, :SIDE] > 0
            top, left = (SIDE - glyph.shape[0]) // 2, (SIDE - glyph.shape[1]) // 2
            bitmap[top : top + glyph.shape[0], left : left + glyph.shape[1]] = glyph
    return bitmaps
