"""Word segmentation, for the `Words` feature."""

import numpy as np

from ..errors import import_extra
from ..text.texts import Texts, to_offsets

# pkuseg's models know Chinese punctuation at full width, and segment worse without it.
_FOR_PKUSEG = str.maketrans(",;:!?()\n", "，；：！？（） ")


class Segmenter:
    """pkuseg, as spaCy's Chinese tokenizer configures and serialises it.

    :param serialized: What `ChineseTokenizer.to_bytes` returned.
    """

    def __init__(self, serialized: bytes) -> None:
        import_extra("spacy_pkuseg", extra="train")
        from spacy.lang.zh import ChineseTokenizer
        from spacy.vocab import Vocab

        self.serialized = serialized
        self._pkuseg = ChineseTokenizer(Vocab()).from_bytes(serialized).pkuseg_seg
        self._cache: dict[str, list[int]] = {}

    def __call__(self, texts: Texts, *, cache: bool = False) -> Texts:
        """The same characters, with each word of `texts` as a text of its own.

        :param cache: Keep the results, since training sees the same texts in every epoch.
        """
        lengths: list[int] = []
        for text in texts.strings():
            found = self._cache.get(text) or self._word_lengths(text)
            if cache:
                self._cache[text] = found
            lengths += found
        return Texts(texts.codes, to_offsets(np.array(lengths, dtype=np.int64)))

    def _word_lengths(self, text: str) -> list[int]:
        # pkuseg drops whitespace; here each such character is a word.
        lengths: list[int] = []
        for stretch in text.translate(_FOR_PKUSEG).split(" "):
            lengths += [*map(len, self._pkuseg.cut(stretch)), 1]
        return lengths[:-1]

    def __reduce__(self) -> tuple:
        return Segmenter, (self.serialized,)
