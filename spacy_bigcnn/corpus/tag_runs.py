"""From tags to entities, in BIO, IOB1, IOE, BMES, BIOES or BILOU."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE
from .record import Place, Record
from .source import Assumption, Source, Span, excerpt
from .tag_spelling import Tag


@dataclass(slots=True)
class _Run:
    """Rows that follow on from one another under one label: an entity, if it opens properly."""

    line: int
    start: int
    end: int
    label: str
    first_role: int
    last_role: int
    follows_same_label: bool = False

    @property
    def is_opened(self) -> bool:
        return self.first_role in (BEGIN, SINGLE)

    @property
    def is_closed(self) -> bool:
        return self.last_role in (END, SINGLE)

    def is_continued_by(self, role: int, label: str) -> bool:
        return label == self.label and role in (INSIDE, END) and not self.is_closed


@dataclass(slots=True)
class Sentence:
    """A text and the runs of tags in it."""

    place: Place
    text: str
    runs: list[_Run] = field(default_factory=list)

    def mark(self, rows: Iterator[tuple[int, int, int, Tag]]) -> None:
        """Takes the (line, start, end, tag) of each row."""
        run = None
        for line, start, end, (role, label) in rows:
            if role == OUTSIDE:
                run = None
            elif run and run.is_continued_by(role, label):
                run.end, run.last_role = end, role
            else:
                run = _Run(line, start, end, label, role, role, run is not None and run.label == label)
                self.runs.append(run)


def decode_runs(source: Source, sentences: list[Sentence]) -> Iterator[Record]:
    """The scheme is the file's, not a sentence's: `I-` after `O` is an entity in IOB1 and a slip in BIO."""
    if Assumption.SINGLE_CHARACTERS not in source.assumptions:
        _join_if_all_begin(source, sentences)
    runs = [run for sentence in sentences for run in sentence.runs]
    unopened = sum(not run.is_opened for run in runs)
    # IOB1 has a B only to part two entities of one label, and IOE has none.
    opened = sum(run.is_opened and not run.follows_same_label for run in runs)
    inside_opens = unopened > opened
    needs_end = not inside_opens and any(run.last_role == END for run in runs)

    for sentence in sentences if inside_opens else _rejoined(source, sentences):
        spans = []
        for run in sentence.runs:
            kind = None
            if not run.is_opened and not inside_opens:
                kind = "Left out: tags that continue no entity of their label"
            else:
                spans.append(Span(run.start, run.end, run.label))
                if not run.is_opened and opened:
                    kind = "Repaired: entities with no B tag, in a file that mixes IOB1 and BIO"
                elif needs_end and not run.is_closed:
                    kind = "Repaired: entities with no end tag, closed at their last row"
            if kind:
                mention = excerpt(sentence.text[run.start : run.end])
                source.note(sentence.place._replace(line=run.line), kind, f"{mention} {run.label}")
        yield source.record(sentence.place, sentence.text, spans)


def _join_if_all_begin(source: Source, sentences: list[Sentence]) -> None:
    """Some exports put `B-` on every character of an entity."""
    runs = [run for sentence in sentences for run in sentence.runs]
    following = sum(run.follows_same_label for run in runs)
    if following < max(2, len(runs) / 3) or any(
        run.last_role != BEGIN or run.end - run.start > 1 for run in runs
    ):
        return
    source.note(
        source.place(),
        "Repaired: B on every character, so neighbours were joined (--assume single-characters does not)",
    )
    for sentence in sentences:
        joined: list[_Run] = []
        for run in sentence.runs:
            if run.follows_same_label:
                joined[-1].end = run.end
            else:
                joined.append(run)
        sentence.runs = joined


def _rejoined(source: Source, sentences: list[Sentence]) -> list[Sentence]:
    """Undoes a sentence break that falls inside an entity, as cutting at a fixed length leaves."""
    joined = sentences[:1]
    for sentence in sentences[1:]:
        before = joined[-1]
        if not _is_cut(before, sentence):
            joined.append(sentence)
            continue
        for run in sentence.runs:
            run.start += len(before.text)
            run.end += len(before.text)
        head, (tail, *rest) = before.runs[-1], sentence.runs
        head.end, head.last_role = tail.end, tail.last_role
        before.text += sentence.text
        before.runs += rest
        mention = excerpt(before.text[head.start : head.end])
        source.note(sentence.place, "Repaired: sentences rejoined where a break cut an entity", mention)
    return joined


def _is_cut(before: Sentence, after: Sentence) -> bool:
    if not (before.runs and after.runs):
        return False
    head, tail = before.runs[-1], after.runs[0]
    touching = head.end == len(before.text) and tail.start == 0
    return touching and head.is_opened and head.is_continued_by(tail.first_role, tail.label)
