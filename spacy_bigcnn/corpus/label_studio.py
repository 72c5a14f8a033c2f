"""Label Studio's JSON and JSON-MIN exports."""

import re

from .json_records import Fields, first_has, json_span
from .offsets import convert_units
from .record import Place, Record
from .source import UNLABELLED, Assumption, Source, Span, excerpt

EXAMPLE = (
    '{"data": {"text": …}, "annotations": [{"result": [{"value": {"start", "end", "text", "labels"}}]}]}'
)
_ADDRESS = re.compile(r"(/data/|[a-z][a-z0-9-]*://)\S+")  # of an upload, or in cloud storage
_MINIMAL_METADATA = {"annotator", "created_at", "updated_at"}


def fits(fields: Fields) -> bool:
    return isinstance(fields.get("data"), dict) or "annotation_id" in fields or bool(_minimal_regions(fields))


def read(source: Source, place: Place, fields: Fields) -> Record | None:
    if isinstance(fields.get("data"), dict):
        data, regions = fields["data"], _regions(source, place, fields)
    else:
        data = {key: value for key, value in fields.items() if key not in _MINIMAL_METADATA}
        regions = _minimal_regions(fields)
        if not regions and not fields.get("annotation_id"):
            regions = None
    if regions is None:
        source.note(place, UNLABELLED, "no annotation, or only cancelled ones")
        return None
    spans = [
        json_span(region["start"], region["end"], label, region.get("text"))
        for region in regions
        for label in region.get("labels") or [None]
    ]
    if unnamed := [span for span in spans if span.label is None]:
        source.note(place, "Left out: regions with no label", ", ".join(str(span[:2]) for span in unnamed))
    spans = [span for span in spans if span.label is not None]
    text = _text(place, data, spans)
    if (
        _ADDRESS.fullmatch(text)
        and (spans or text[0] == "/")
        and not any(s.recorded and s.matches(text) for s in spans)
    ):
        raise place.error(
            f"the task holds its text's address, {excerpt(text)}, and not the text; "
            "put that file's content in its place"
        )
    spans = [_unescaped(text, span) for span in spans]
    return source.record(place, text, _in_code_points(source, place, text, spans))


def _minimal_regions(fields: Fields) -> list[Fields]:
    """JSON-MIN keeps them under the name of the project's control, whatever that is."""
    return [region for key in fields if first_has(fields, key, "labels") for region in fields[key]]


def _regions(source: Source, place: Place, task: Fields) -> list[Fields] | None:
    annotations = [
        annotation
        for annotation in task.get("annotations") or task.get("completions") or []
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    if not annotations:
        return None
    annotations.sort(key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at", ""))))
    if len(annotations) > 1:
        kind = "Left out: all but the ground truth or latest of a task's annotations"
        source.note(place, kind, f"{len(annotations)} annotations")
    results = [result for result in annotations[-1]["result"] if "start" in result.get("value", {})]
    if len({result.get("to_name") for result in results}) > 1:
        raise place.error(
            "the task has entities in more than one text; export a project with one text a task"
        )
    regions = [result["value"] for result in results]
    if any("startOffset" in region for region in regions):
        raise place.error("HTML and paragraphs have no offsets in plain text; label with <Text> and <Labels>")
    # A choice or a comment on an entity repeats its offsets, and is not a second region.
    labelled = {(region["start"], region["end"]) for region in regions if region.get("labels")}
    return [one for one in regions if one.get("labels") or (one["start"], one["end"]) not in labelled]


def _text(place: Place, data: Fields, spans: list[Span]) -> str:
    """The project's configuration names the field, and is not exported."""
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    if not texts:
        raise place.error("the task has no text")
    holding = [text for text in texts.values() if all((span.recorded or "") in text for span in spans)]
    if "text" in texts and (texts["text"] in holding or len(holding) != 1):
        return texts["text"]
    if len(candidates := holding or list(texts.values())) == 1:
        return candidates[0]
    raise place.error(f'cannot tell which field of {sorted(texts)} is the text; rename it to "text"')


def _unescaped(text: str, span: Span) -> Span:
    """The editor records a newline in a region as a backslash and an n."""
    if span.recorded and span.recorded not in text:
        return span._replace(recorded=span.recorded.replace("\\n", "\n"))
    return span


def _in_code_points(source: Source, place: Place, text: str, spans: list[Span]) -> list[Span]:
    """Depending on the version, offsets count code points or UTF-16 units. The recorded text tells which."""
    if max(text, default="") <= "\uffff" or Assumption.CODE_POINTS in source.assumptions:
        return spans
    converted = convert_units(text, spans, Assumption.UTF_16)
    if converted == spans or not all(span.matches(text) for span in converted):
        return spans
    if all(span.matches(text) for span in spans):
        source.note(place, "Check: offsets read as UTF-16 units, though they also fit as code points")
    else:
        source.note(place, "Repaired: offsets in UTF-16 units changed to code points")
    return converted
