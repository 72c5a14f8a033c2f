"""Folding: normalising a text's variant characters, such as full-width, capital and traditional ones.

One character always becomes one, so that offsets in the folded text are offsets in the user's.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from ..errors import import_extra
from .texts import Texts, to_codes, to_offsets

SPACE, LINE_BREAK = ord(" "), ord("\n")

# Marks that differ by region or keyboard, and that neither Unicode nor OpenCC relates.
_MARKS = dict(zip("「」『』•‧・∙", "“”‘’····"))
_CHINESE = (range(0x3400, 0xA000), range(0x20000, 0x2FA20))
# GB 2312 has these, but simplified text hardly uses them and traditional text does all the time.
_MOSTLY_TRADITIONAL = "後於徵夥麽菸"


class Folding:
    """A map from characters to their normal forms.

    It is saved with a model, so that new Unicode or OpenCC data never changes the model's results.

    :param changes: (2, n), the code points to replace and their replacements.
    """

    def __init__(self, changes: np.ndarray) -> None:
        self.changes = changes
        # What to add to each code point. Higher ones are clipped to the last entry, which stays 0.
        self._shifts = np.zeros(changes[0].max() + 2, np.int32)
        self._shifts[changes[0]] = changes[1] - changes[0]

    def __call__(self, texts: Sequence[str]) -> Texts:
        """`texts` folded and packed into one array, with their original code points kept beside it."""
        codes = to_codes("".join(texts))
        offsets = to_offsets([len(text) for text in texts])
        return Texts(codes + self._shifts.take(codes, mode="clip"), offsets, codes)

    def string(self, text: str) -> str:
        """One `text` folded, as a `str`."""
        return self([text]).strings()[0]

    def __reduce__(self) -> tuple:
        return Folding, (self.changes,)


@cache
def standard_folding() -> Folding:
    """The folding for a new model: of width, letter case, kinds of whitespace and traditional script."""
    opencc = import_extra("opencc", extra="train")
    changes = dict(_MARKS)
    for character in map(chr, range(0x30000)):
        folded = unicodedata.normalize("NFKC", character).lower()
        if character.isspace():
            folded = " " if character.splitlines() == [character] else "\n"
        if len(folded) == 1 and folded != character:
            changes[character] = folded
    chinese = [chr(code) for block in _CHINESE for code in block if not _is_simplified(chr(code))]
    # One character a line, so that OpenCC's rules for whole phrases cannot apply.
    simplified = opencc.OpenCC("tw2s").convert("\n".join(chinese)).split("\n")
    changes |= {
        old: new for old, new in zip(chinese, simplified, strict=True) if len(new) == 1 and new != old
    }
    # A replacement may itself have one, so follow each chain to its end.
    for old, new in changes.items():
        seen = {old}
        while new in changes and new not in seen:
            seen.add(new)
            new = changes[new]
        changes[old] = new
    return Folding(np.stack([to_codes("".join(changes)), to_codes("".join(changes.values()))]))


def _is_simplified(character: str) -> bool:
    """Whether simplified text uses `character`, so that it must not be folded.

    OpenCC would convert 著 to 着 and 乾 to 干, which would spoil simplified 著名 and 乾隆.
    """
    return bool(character.encode("gb2312", "ignore")) and character not in _MOSTLY_TRADITIONAL
