"""Teachers label raw text into a JSONL file, which `reader.TaughtCorpus` serves beside the gold data."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..errors import InputError
from ..nn.basics import autocast
from ..pipeline.component import CANDIDATES, recognizers
from ..pipeline.examples import entities_of
from ..tags import Entity
from ..text.folding import standard_folding
from ..text.windows import Windows

_LONGEST_TEXT = 128
_LEAST_PROBABILITY = 0.01
_SURE = 0.9
_TEXTS_PER_WRITE = 1_000


def split_raw_text(text: str, *, leave_out: Collection[str]) -> list[str]:
    """Cut `text` into distinct lines, and long lines into sentences, for teachers to label.

    :param leave_out: Texts that must not leak into training, such as the dev set's. A piece is dropped if it
        is one of them, or shares a sentence with one.
    """
    fold = standard_folding()

    def pieces(whole: str, size: int) -> list[str]:
        windows = Windows.plan(fold([whole]), size)
        return [whole[start:end].strip() for start, end in zip(windows.kept_starts, windows.kept_ends)]

    # Compared line by line and sentence by sentence, since the two sides may be cut differently.
    def sentences(whole: str) -> set[str]:
        return {part for part in fold.string(whole).replace("\n", "。").split("。") if len(part) > 5}

    excluded = {*leave_out}.union(*map(sentences, leave_out))
    distinct = dict.fromkeys(filter(None, pieces(text, _LONGEST_TEXT)))
    return [piece for piece in distinct if excluded.isdisjoint({piece, *sentences(piece)})]


class Teacher:
    """A pipeline that labels text for a student.

    If a `bigcnn_ner` pipe alone sets its entities, it gives soft labels: every likely span with its
    probability. Any other pipeline gives its entities, each with probability 1.

    :param nlp: The pipeline. For soft labels, its `candidates_above` is changed.
    :param renames: From its labels to the student's.
    :param labels: The student's. Spans with other labels are dropped.
    """

    def __init__(self, nlp: Language, renames: Mapping[str, str], labels: Collection[str]) -> None:
        self._nlp, self._renames = nlp, renames
        own = {label for name, pipe in nlp.pipeline if _sets_entities(nlp, name) for label in pipe.labels}  # type: ignore[attr-defined]
        self.labels = {renames.get(label, label) for label in own} & set(labels)
        if not self.labels:
            raise InputError(
                f"The teacher's labels ({', '.join(sorted(own)) or 'none'}) are not the training data's "
                f"({', '.join(sorted(labels))}); see --label-map."
            )
        self._recognizers = recognizers(nlp)
        self.is_soft = (
            bool(self._recognizers) and sum(_sets_entities(nlp, name) for name in nlp.pipe_names) == 1
        )
        if self.is_soft:
            self._recognizers[0].candidates_above = _LEAST_PROBABILITY

    def __call__(self, texts: Sequence[str]) -> list[dict[Entity, float]]:
        """For each of `texts`, the probability of each span, under the student's labels."""
        with ExitStack() as stack:
            for recognizer in self._recognizers:  # Labels for a student need no more than bfloat16.
                stack.enter_context(
                    autocast(recognizer.shim.device, enabled=recognizer.shim.architecture.mixed_precision)
                )
            return [self._spans(doc) for doc in self._nlp.pipe(texts)]

    def _spans(self, doc: Doc) -> dict[Entity, float]:
        if self.is_soft:
            group = doc.spans[CANDIDATES]
            found = [
                (Entity(s.start_char, s.end_char, s.label_), p) for s, p in zip(group, group.attrs["scores"])
            ]
        else:
            found = [(entity, 1.0) for entity in entities_of(doc)]
        spans: dict[Entity, float] = defaultdict(float)
        for entity, probability in found:
            if (label := self._renames.get(entity.label, entity.label)) in self.labels:
                spans[entity._replace(label=label)] += probability
        return spans


def _sets_entities(nlp: Language, name: str) -> bool:
    return name in nlp.pipe_names and "doc.ents" in nlp.get_pipe_meta(name).assigns


def label_text(
    teachers: Sequence[Teacher],
    texts: Sequence[str],
    labels: Collection[str],
    path: Path,
    *,
    soft: bool = True,
) -> None:
    """Append a line for each of the `texts` that `path` does not have yet.

    :param labels: The student's.
    :param soft: Write each likely span with its probability, if all `teachers` give those and together
        know all `labels`. Otherwise a line has the sure entities, and the doubtful spans as unknown.
    """
    stored = path.read_bytes() if path.exists() else b""
    known = set().union(*(teacher.labels for teacher in teachers))
    is_soft = soft and all(teacher.is_soft for teacher in teachers) and known == set(labels)
    with path.open("ab") as file:
        file.truncate(stored.rfind(b"\n") + 1)  # A kill may have cut the last line short.
        for start in tqdm(
            range(stored.count(b"\n"), len(texts), _TEXTS_PER_WRITE), "Labelling", disable=None
        ):
            chunk = texts[start : start + _TEXTS_PER_WRITE]
            for text, *predictions in zip(chunk, *(teacher(chunk) for teacher in teachers)):
                spans = average(teachers, predictions)
                row: dict[str, Any] = {"text": text}
                if is_soft:
                    row["soft"] = [[*entity, round(p, 3)] for entity, p in spans.items()]
                else:
                    row |= _hard_labels(spans, len(text)) | (
                        {} if known == set(labels) else {"only": sorted(known)}
                    )
                file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
            file.flush()


def average(
    teachers: Sequence[Teacher], predictions: Sequence[Mapping[Entity, float]]
) -> dict[Entity, float]:
    """Each span's mean probability among the `teachers` that know its label.

    :param predictions: Each teacher's spans for one text.
    """
    n_teachers = Counter(label for teacher in teachers for label in teacher.labels)
    spans: dict[Entity, float] = defaultdict(float)
    for prediction in predictions:
        for entity, probability in prediction.items():
            spans[entity] += probability / n_teachers[entity.label]
    return spans


def _hard_labels(spans: Mapping[Entity, float], length: int) -> dict[str, list]:
    """Confident spans that overlap no plausible one become entities; other plausible ones, unknown."""
    plausible = [entity for entity, probability in spans.items() if probability > 1 - _SURE]
    n_covering = np.zeros(length, int)
    for start, end, _ in plausible:
        n_covering[start:end] += 1
    sure = [e for e in plausible if spans[e] >= _SURE and n_covering[e.start : e.end].max() == 1]
    return {"entities": sorted(sure), "unknown": sorted(e[:2] for e in plausible if e not in sure)}
