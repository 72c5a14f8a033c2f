"""Which part of Label Studio's and Prodigy's exports is gold. What is left is a text with spans."""

import re

from .json_rows import Fields, Row
from .offsets import Unchecked
from .record import Place
from .source import UNLABELLED, Source, excerpt

TOOLS = ("label-studio", "prodigy")
_ADDRESS = re.compile(r"(/data/|[a-z][a-z0-9-]*://)\S+")  # of an upload, or in cloud storage


def gold_rows(source: Source, rows: list[Row]) -> list[Row]:
    """The rows to learn from. If a tool wrote them, it becomes the source's format."""
    if source.format == "spans" and any(_is_task(row) or "annotation_id" in row for _, row in rows):
        source.format = "label-studio"
    elif source.format == "spans" and any(r.get("answer") in ("accept", "reject", "ignore") for _, r in rows):
        source.format = "prodigy"
    gold = []
    for place, fields in rows:
        try:
            if source.format in TOOLS:
                spans = (_accepted if source.format == "prodigy" else _submitted)(source, place, fields)
                gold += [] if spans is None else [(place, {**fields, "spans": spans})]
            elif fields.get("labeled") is False:  # Colabeler
                source.note(place, UNLABELLED)
            elif "span_position" in fields:  # NER as reading comprehension counts the text's tokens.
                gold.append((place, {**fields, "context": fields["context"].split(), "span_position": None}))
            else:
                gold.append((place, fields))
        except (KeyError, TypeError, AttributeError):
            raise place.error(f"a field is missing, or has the wrong shape for {source.format}") from None
    return gold


def refuse_address(record: Unchecked) -> None:
    """Label Studio exports a task that was uploaded as a file with the file's address."""
    place, text, spans, _ = record
    is_address = isinstance(text, str) and _ADDRESS.fullmatch(text) and (spans or text[0] == "/")
    if is_address and not any(s.matches(text) and (s.recorded or s.end == len(text)) for s in spans):
        raise place.error(
            f"the task holds its text's address, {excerpt(text)}, and not the text; "
            "put that file's content in its place"
        )


def _accepted(source: Source, place: Place, fields: Fields) -> list[Fields] | None:
    if fields.get("answer") != "accept":
        source.note(place, 'Left out: records whose "answer" is not "accept"', str(fields.get("answer", "")))
        return None
    if fields.get("_view_id") in ("ner", "spans"):
        source.note(place, "Left out: yes-or-no answers on a span, which say nothing of the rest of the text")
        return None
    spans = fields.get("spans") or []
    if rejected := [span for span in spans if span.get("answer", "accept") != "accept"]:
        source.note(place, "Left out: spans that were not accepted", excerpt(rejected))
    return [span for span in spans if span.get("answer", "accept") == "accept"]


def _is_task(fields: Fields) -> bool:
    has_data = isinstance(fields.get("data"), dict) or any(name.startswith("data.") for name in fields)
    return has_data and any(name in fields for name in ("annotations", "completions", "predictions"))


def _submitted(source: Source, place: Place, fields: Fields) -> list[Fields] | None:
    if _is_task(fields):
        regions = _regions(source, place, fields)
        data = fields.pop("data", {})
        fields |= {f"data.{name}": value for name, value in data.items()}
    else:  # JSON-MIN and CSV keep the regions under the name of the project's control, whatever that is.
        items = [item for value in fields.values() if isinstance(value, list) for item in value]
        regions = [item for item in items if isinstance(item, dict) and "start" in item]
        regions = regions if regions or fields.get("annotation_id") not in (None, "") else None
    if regions is None:
        source.note(place, UNLABELLED, "no annotation, or only cancelled ones")
        return None
    if any("startOffset" in region for region in regions):
        raise place.error("HTML and paragraphs have no offsets in plain text; label with <Text> and <Labels>")
    # A choice or a comment on an entity repeats its offsets, and is not a second region.
    labelled = [region for region in regions if region.get("labels")]
    if unnamed := {(r["start"], r["end"]) for r in regions} - {(r["start"], r["end"]) for r in labelled}:
        source.note(place, "Left out: regions with no label", ", ".join(map(str, unnamed)))
    texts = [value for value in fields.values() if isinstance(value, str)]
    for region in labelled:
        # The editor records a newline in a region as a backslash and an n.
        if "\\n" in (region.get("text") or "") and not any(region["text"] in text for text in texts):
            region["text"] = region["text"].replace("\\n", "\n")
    return labelled


def _regions(source: Source, place: Place, task: Fields) -> list[Fields] | None:
    annotations = task.get("annotations") or task.get("completions") or []
    annotations = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    if not annotations:
        return None
    annotations.sort(key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at", ""))))
    if len(annotations) > 1:
        kind = "Left out: all but the ground truth or latest of a task's annotations"
        source.note(place, kind, f"{len(annotations)} annotations")
    results = [result for result in annotations[-1]["result"] if "start" in result.get("value", {})]
    if len({result.get("to_name") for result in results}) > 1:
        raise place.error("the task has entities in several texts; export a project with one text a task")
    return [result["value"] for result in results]
