"""`spacy-bigcnn evaluate`: score a pipeline on a gold file, and show where it fails."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from tqdm import tqdm

from ..bulk.extractor import Extractor, scores_by_entity
from ..corpus import Corpus, Record, outermost, read_corpus, require_entities
from ..errors import InputError
from ..evaluation.labels import LabelMap
from ..evaluation.metrics import format_metrics, measure
from ..evaluation.mistakes import Comparison
from ..evaluation.pages import render_report
from ..files import replacing
from .convert import (
    AssumeOption,
    EncodingOption,
    FieldsOption,
    FormatOption,
    TagNamesOption,
    parse_renames,
    reading_options,
)
from .overwriting import refuse_to_overwrite
from .tag import DictionaryOption, GpuOption

TEXTS_PER_CHUNK = 1000


def evaluate(
    model: Annotated[str, typer.Argument(help="Any spaCy pipeline's path or package name, or 'ready'.")],
    gold: Annotated[Path, typer.Argument(help="Annotated texts, in any format that convert reads.")],
    output: Annotated[Path | None, typer.Option(help="Write the figures here, as JSON.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write figures and mistakes here, as HTML.")] = None,
    train: Annotated[
        Path | None, typer.Option(help="The training file, for recall on unseen entities.")
    ] = None,
    label_map: Annotated[
        list[str] | None, typer.Option(help="The pipeline's labels to the gold file's: PERSON=PER,GPE=LOC.")
    ] = None,
    dictionary: DictionaryOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    assume: AssumeOption = None,
    tag_names: TagNamesOption = None,
    fields: FieldsOption = None,
    gpu_id: GpuOption = -1,
) -> None:
    """Score a pipeline: precision, recall and F1 for each label, and its mistakes by kind."""
    renames = parse_renames(label_map, "--label-map")
    _check_outputs([path for path in (output, report) if path], [gold, train, dictionary])
    reading = reading_options(assume, tag_names, fields)
    reading.update(format=format, encoding=encoding)
    corpus = read_corpus(gold, **reading)
    require_entities(corpus.records, gold)
    training = None
    if train:
        training = [(r.text, r.entities) for r in read_corpus(train, **reading).records]

    labels = LabelMap(renames, corpus.label_counts)
    comparisons = _compare(
        Extractor(model, gpu_id=gpu_id, dictionary=dictionary), corpus.records, labels, gold
    )
    metrics = measure(comparisons, training)
    notes = labels.notes() + _notes(metrics, corpus)
    if dictionary:
        notes.insert(0, f"Scored with the dictionary {dictionary}.")

    # The files are written before anything is printed, so that a closed pipe cannot prevent them.
    if output:
        _write(output, json.dumps(metrics, ensure_ascii=False, indent=2) + "\n")
    if report:
        _write(report, render_report(comparisons, metrics, model=model, gold=str(gold), notes=notes))
    typer.echo("\n\n".join([format_metrics(metrics), *notes]))


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path | None]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("--output and --report name the same file")
    for path in outputs:
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write")
        refuse_to_overwrite(path, inputs)


def _compare(
    extractor: Extractor, records: Sequence[Record], labels: LabelMap, gold: Path
) -> list[Comparison]:
    for record in records:
        extractor.check(record.text, str(record.place))
    comparisons = []
    with tqdm(total=len(records), unit=" texts", disable=None, leave=False) as bar:
        for start in range(0, len(records), TEXTS_PER_CHUNK):
            chunk = records[start : start + TEXTS_PER_CHUNK]
            for record, found in zip(chunk, extractor([record.text for record in chunk])):
                scored = {e: p for e, p in scores_by_entity(found).items() if not e.overlaps(record.unknown)}
                predicted = labels.apply(scored, record.annotated)
                expected = record.entities if extractor.is_nested else outermost(record.entities)
                place = str(record.place).removeprefix(f"{gold}, ")
                comparisons.append(Comparison(record.text, expected, predicted, place))
            bar.update(len(chunk))
    return comparisons


def _notes(metrics: Mapping[str, Any], corpus: Corpus) -> list[str]:
    """Caveats to print with the scores, such as gold entities that were left out."""
    kinds = Counter(note.kind for note in corpus.notes)
    notes = [f"Gold file. {kind} ({count:,}); convert lists them." for kind, count in kinds.items()]
    counts = metrics["counts"].values()
    if nested := corpus.label_counts.total() - sum(count["gold"] for count in counts):
        notes.append(f"Only the outermost gold entities are scored, which leaves out {nested:,}.")
    if shared := metrics.get("texts_in_training"):
        notes.append(f"{shared:,} of the {len(corpus.records):,} texts are also in the training file.")
    if not any(count["predicted"] for count in counts):
        notes.append("The pipeline found no entity with a label that is scored here.")
    return notes


def _write(path: Path, content: str) -> None:
    with replacing(path) as unfinished:
        unfinished.write_text(content, encoding="utf-8")
