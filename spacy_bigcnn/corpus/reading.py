"""A file or a folder to a corpus."""

from collections.abc import Collection, Mapping
from pathlib import Path

from ..errors import InputError
from .corpus import Corpus
from .doccano_export import merge_members, without_untouched
from .formats import FORMATS, detect_format
from .labels import look_alikes, relabel
from .progress import progress
from .record import Place
from .source import Assumption, Source, excerpt

# What lies beside annotation files, and is not worth decoding to find that out.
_OTHER_SUFFIXES = {".md", ".conf", ".cfg", ".ini", ".yml", ".py", ".html", ".db", ".zip", ".gz", ".pdf"}
_OTHER_SUFFIXES |= {".docx", ".xlsx", ".png", ".jpg"}
_RIVALS = (
    {Assumption.CODE_POINTS, Assumption.UTF_16, Assumption.GRAPHEMES},
    {Assumption.EXCLUSIVE_ENDS, Assumption.INCLUSIVE_ENDS},
)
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
) -> Corpus:
    """Reads a file, or every file under a folder. Without `format`, each is told from its content.

    `rename` maps old labels to new ones. Entities with a label in `drop` become ordinary text. `only`
    says that just these labels were marked, so that all others are unknown rather than absent.
    `assume` settles what a file cannot prove, with values of `Assumption`.
    """
    path = Path(path)
    if format is not None and format not in FORMATS:
        raise InputError(f"Unknown format {format}; --format takes {', '.join(FORMATS)}")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    corpus, assumptions = Corpus([]), _parse_assumptions(assume)
    if path.is_dir():
        for file in progress(_files_under(path), f"Reading {path.name}", "files"):
            source = Source(file, encoding, corpus.notes, assumptions)
            if _is_beside_annotation(source, format) or not _read_file(source, format, corpus):
                source.note(source.place(), _NOT_ANNOTATION)
    elif not _read_file(source := Source(path, encoding, corpus.notes, assumptions), format, corpus):
        raise source.place().error(_why_unread(source))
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


def _is_beside_annotation(source: Source, format: str | None) -> bool:
    suffix = source.path.suffix.lower()
    return suffix in _OTHER_SUFFIXES or (format == "brat" and suffix != ".ann")


def _read_file(source: Source, format: str | None, corpus: Corpus) -> bool:
    """Adds the file's records to the corpus. False if its format cannot be told."""
    format = format or detect_format(source)
    if format is None:
        return False
    if format not in corpus.formats:
        corpus.formats.append(format)
    for record in FORMATS[format](source):
        if record.text.strip():
            corpus.records.append(record)
        else:
            source.note(record.place, "Left out: records with no text")
    return True


def _why_unread(source: Source) -> str:
    if not source.text.strip():
        return "the file is empty"
    if "\0" in source.text:
        return f"not {source.encoding} text (it has null bytes); name its encoding with --encoding"
    return (
        f"found no labels in a known format in this file, which starts {excerpt(source.text.lstrip()[:50])}; "
        f"--format takes {', '.join(FORMATS)}"
    )
