"""A file or a folder to a corpus."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from .corpus import Corpus
from .doccano_export import merge_members, without_untouched
from .formats import FORMATS, read_file
from .labels import look_alikes, relabel
from .progress import progress
from .record import Note, Place
from .source import Assumption, NoAnnotation, Source

# What lies beside annotation files, and is not worth decoding to find that out.
_OTHER_SUFFIXES = {".md", ".conf", ".cfg", ".ini", ".yml", ".py", ".html", ".db", ".zip", ".gz", ".pdf"}
_OTHER_SUFFIXES |= {".docx", ".xlsx", ".png", ".jpg"}
_RIVALS = (
    {Assumption.CODE_POINTS, Assumption.UTF_16, Assumption.GRAPHEMES},
    {Assumption.EXCLUSIVE_ENDS, Assumption.INCLUSIVE_ENDS},
)
_PARTS = ("text", "spans", "tags", "start", "end", "label")
_NOT_ANNOTATION = "Left out: files that hold no annotation in a known format"


def read_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    rename: Mapping[str, str] | None = None,
    drop: Collection[str] = (),
    only: Collection[str] | None = None,
    assume: Collection[str] = (),
    tag_names: Sequence[str] = (),
    fields: Mapping[str, str] | None = None,
) -> Corpus:
    """Reads a file, or every file under a folder.

    :param format: one of `FORMATS`; by default each file's is told from its content
    :param rename: old labels to new ones
    :param drop: labels whose entities become ordinary text
    :param only: the only labels that were marked, so that all others are unknown rather than absent
    :param assume: values of `Assumption`, which settle what a file cannot prove
    :param tag_names: what the tags or labels 0, 1, 2 and so on stand for
    :param fields: the field that holds the text, spans, tags, start, end or label, where two could
    """
    path = Path(path)
    if format is not None and format not in FORMATS:
        raise InputError(f"Unknown format {format}; --format takes {', '.join(FORMATS)}")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    corpus, assumptions = Corpus([]), _parse_assumptions(assume)
    if unknown := set(fields or ()).difference(_PARTS):
        raise InputError(f"--fields names the {', '.join(_PARTS)}, not {min(unknown)}")
    source = Source(
        path, encoding, corpus.notes, assumptions, format or "", tag_names, fields or {}, corpus.readings
    )
    if path.is_dir():
        _read_folder(source, corpus)
    else:
        _read_file(source, corpus)
    if not corpus.records:
        reason = f" ({corpus.notes[0].kind})" if corpus.notes else ""
        raise InputError(f"{path} has no labelled records{reason}")
    if "doccano" in corpus.formats:
        corpus.records = merge_members(corpus.records, corpus.notes)
        if Assumption.ALL_LABELLED not in assumptions:
            corpus.records = without_untouched(corpus.records, corpus.notes)
    if rename or drop or only:
        corpus = relabel(corpus, Place(str(path)), rename or {}, drop, only or ())
    corpus.notes += look_alikes(corpus)
    return corpus


def _parse_assumptions(names: Collection[str]) -> frozenset[Assumption]:
    if unknown := set(names).difference(Assumption):
        raise InputError(f"--assume takes {', '.join(Assumption)}, not {min(unknown)}")
    assumptions = frozenset(map(Assumption, names))
    for rivals in _RIVALS:
        if len(both := sorted(assumptions & rivals)) > 1:
            raise InputError(f"--assume takes only one of {' and '.join(both)}")
    return assumptions


def annotation_files(path: Path) -> list[Path]:
    """The files that `read_corpus(path)` reads; none for a stream, which cannot be read twice."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    files = _files_under(path) if path.is_dir() else [path]
    brat_halves = [
        file.with_suffix(s) for file in files if file.with_suffix(".ann").is_file() for s in (".ann", ".txt")
    ]
    return [file for file in dict.fromkeys(files + brat_halves) if file.is_file()]


def _files_under(folder: Path) -> list[Path]:
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
        and not (file.suffix == ".txt" and file.with_suffix(".ann").is_file())  # Read with its .ann.
    ]


def _read_folder(folder: Source, corpus: Corpus) -> None:
    skipped = []
    for file in progress(_files_under(folder.path), f"Reading {folder.path.name}", "files"):
        suffix = file.suffix.lower()
        if suffix in _OTHER_SUFFIXES or (folder.format == "brat" and suffix != ".ann"):
            skipped.append(str(file))
            continue
        try:
            _read_file(replace(folder, path=file), corpus)
        except NoAnnotation:
            skipped.append(str(file))
    corpus.notes += [Note(Place(file), _NOT_ANNOTATION) for file in skipped if file not in folder.partners]


def _read_file(source: Source, corpus: Corpus) -> None:
    for record in read_file(source):
        if record.text.strip():
            corpus.records.append(record)
        else:
            source.note(record.place, "Left out: records with no text")
    if source.format not in corpus.formats:
        corpus.formats.append(source.format)
