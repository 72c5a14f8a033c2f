"""A tagged text as a task for Label Studio or an example for doccano, for people to correct."""

import json
import re
from bisect import bisect_left

from .extractor import Findings
from .records import InputText, join_members, split_members, to_json

MODEL_VERSION = "spacy-bigcnn"
"""The same for every model, since a Label Studio project shows only the predictions of one version."""

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def to_label_studio(record: InputText, findings: Findings, field: str) -> str:
    """A task with a prediction, for Label Studio's NER template. Its offsets count code points.

    :param field: The input's text field. The template reads `text`, so the text moves there.
    """
    data = _other_members(record, field)
    name = "text"
    while name in data:
        name = f"_{name}"
    if "text" in data:
        data[name] = data.pop("text")
    results = [
        {
            "id": f"e{n}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": e["start"], "end": e["end"], "text": e["text"], "labels": [e["label"]]},
            **_optional("score", e["score"]),
        }
        for n, e in enumerate(findings.entities)
    ]
    prediction = {"model_version": MODEL_VERSION, **_optional("score", findings.certainty), "result": results}
    members = join_members({"text": to_json(record.text), **data})
    return f'{{"data": {{{members}}}, "predictions": [{to_json(prediction)}]}}'


def to_doccano(record: InputText, findings: Findings, field: str) -> str:
    """An example for a sequence labelling project. Its offsets count UTF-16 units, as doccano's editor does.

    :param field: The input's text field. doccano reads `text`, so the text moves there.
    """
    astral = [match.start() for match in _ASTRAL.finditer(record.text)]
    # A project without overlapping spans keeps the first of those that start together: the outermost.
    spans = [
        [*(offset + bisect_left(astral, offset) for offset in (e["start"], e["end"])), e["label"]]
        for e in findings.entities
    ]
    # doccano copies `offset_unit` to its export, which otherwise does not say what its offsets count.
    example = {"text": record.text, "label": spans, "offset_unit": "utf-16"}
    members = {
        name: to_json(value) for name, value in (example | _optional("certainty", findings.certainty)).items()
    }
    if record.members:
        # At the top level, fields such as `label`, `data` and `filename` would clash with doccano's own.
        members["meta"] = f"{{{join_members(_other_members(record, field))}}}"
    # doccano guesses a file's encoding, so the line is ASCII, with JSON escapes for all else.
    return _NOT_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], f"{{{join_members(members)}}}")


def _other_members(record: InputText, field: str) -> dict[str, str]:
    return {name: value for name, value, _ in split_members(record.members or "") if name != field}


def _optional(name: str, value: float | None) -> dict[str, float]:
    return {} if value is None else {name: value}
