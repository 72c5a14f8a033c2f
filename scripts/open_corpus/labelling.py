"""A round of labelling: sheets go out, answers come back, and two labellers' differences are settled."""

import random
from collections.abc import Sequence
from pathlib import Path

from .sheets import Labelled, read_answers, write_sheet

_TEXTS_PER_SHEET = 250


def write_sheets(texts: Sequence[str], folder: Path, name: str) -> None:
    """Shuffled into `folder/sheets/NAME-1.txt` and so on, so that no labeller gets one source alone."""
    shuffled = random.Random(0).sample(texts, len(texts))
    (folder / "sheets").mkdir(parents=True, exist_ok=True)
    for n, start in enumerate(range(0, len(shuffled), _TEXTS_PER_SHEET), start=1):
        write_sheet(shuffled[start : start + _TEXTS_PER_SHEET], folder / "sheets" / f"{name}-{n}.txt")


def read_sheets(folder: Path, name: str) -> list[Labelled]:
    """The texts of the sheets `name`, with the answers in `folder/answers`."""
    sheets = sorted((folder / "sheets").glob(f"{name}-[0-9]*.txt"))
    return [labelled for sheet in sheets for labelled in read_answers(sheet, folder / "answers" / sheet.name)]


def write_disputes(folder: Path, split: str) -> None:
    """A sheet of the texts that labellers `a` and `b` answered differently, and a file that shows how."""
    a, b = (dict(read_sheets(folder, split + labeller)) for labeller in "ab")
    disputed = [text for text in a if a[text] != b[text]]
    write_sheet(disputed, folder / "sheets" / f"{split}-settled-1.txt")
    lines = []
    for number, text in enumerate(disputed, start=1):
        answers = (
            "|".join(f"{text[start:end]}={label}" for start, end, label in each[text]) for each in (a, b)
        )
        lines.append("{}|{}\n  A: {}\n  B: {}\n".format(number, text, *answers))
    (folder / "sheets" / f"{split}-both.txt").write_text("".join(lines), "utf-8")
