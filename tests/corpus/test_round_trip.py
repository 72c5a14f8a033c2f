"""Random records, written as each format's own tool would, must read back the same."""

import html
import json
import random
from functools import partial

import pytest

from spacy_bigcnn.corpus import FORMATS, Record, read_corpus, write_docbin
from spacy_bigcnn.tags import Entity

CHARACTERS = '林晓舟在杭州青岚科技。，𠮷😀aBO03#"&<{\\\u200b'
LABELS = ["PER", "GPE.NAM", "WORK-OF-ART", "疾病"]


def random_record(rng, whitespace, nested):
    text = "".join(rng.choices(CHARACTERS + whitespace, k=rng.randint(0, 30))) + "。"
    entities = set()
    for _ in range(rng.randint(0, 6)):
        start = rng.randrange(len(text))
        end = min(len(text), start + rng.randint(1, 5))
        is_free = nested or all(end <= other.start or other.end <= start for other in entities)
        if is_free and text[start:end] == text[start:end].strip():
            entities.add(Entity(start, end, rng.choice(LABELS)))
    return Record(text, tuple(sorted(entities)))


def columns(records, roles="BIIB", row="{}\t{}"):
    begin, inside, end, single = roles
    for record in records:
        tags = ["O"] * len(record.text)
        previous = None
        for start, stop, label in record.entities:
            marks = [begin, *[inside] * (stop - start - 2), end] if stop - start > 1 else [single]
            if roles == "IIII" and previous == (start, label):
                marks[0] = "B"
            tags[start:stop] = [f"{mark}-{label}" for mark in marks]
            previous = (stop, label)
        yield "".join(row.format(*pair) + "\n" for pair in zip(record.text, tags))


def ontonotes(records):
    yield "<DOC>"
    for record in records:
        words = [html.escape(character, quote=False) for character in record.text]
        for start, end, label in record.entities:
            words[start] = f'<ENAMEX TYPE="{label}">{words[start]}'
            words[end - 1] += "</ENAMEX>"
        yield " ".join(words)
    yield "</DOC>"


def doccano(text, entities):
    return {"text": text, "label": entities}


def prodigy(text, entities):
    return {"text": text, "spans": [entity._asdict() for entity in entities], "answer": "accept"}


def tagged(text, entities):
    return {"text": text, "ents": [{**one._asdict(), "text": text[one.start : one.end]} for one in entities]}


def cluener(text, entities):
    labels = {}
    for start, end, label in entities:
        labels.setdefault(label, {}).setdefault(text[start:end], []).append([start, end - 1])
    return {"text": text, "label": labels}


def cmeee(text, entities):
    spans = [
        {"start_idx": a, "end_idx": b - 1, "type": label, "entity": text[a:b]} for a, b, label in entities
    ]
    return {"text": text, "entities": spans}


def label_studio(text, entities):
    def units(position):
        return len(text[:position].encode("utf-16-le")) // 2

    values = [
        {"start": units(a), "end": units(b), "text": text[a:b], "labels": [label]} for a, b, label in entities
    ]
    return {"data": {"text": text}, "annotations": [{"result": [{"value": value} for value in values]}]}


def save_lines(lines, records, folder):
    (folder / "data").write_bytes("\n".join(lines(records)).encode())


def save_json(shape, records, folder):
    lines = [json.dumps(shape(record.text, record.entities), ensure_ascii=False) for record in records]
    (folder / "data").write_bytes("\n".join(lines).encode())


def save_brat(records, folder):
    for number, record in enumerate(records):
        one_line = record.text.replace("\n", " ").replace("\r", " ")
        lines = [
            f"T{n}\t{label} {a} {b}\t{one_line[a:b]}\n" for n, (a, b, label) in enumerate(record.entities)
        ]
        (folder / f"{number:03}.txt").write_bytes(record.text.encode())
        (folder / f"{number:03}.ann").write_bytes("".join(lines).encode())


SPACES = " \t\u3000\u2028"
ANY = SPACES + "\r\n"
# Format, how to save it, the whitespace it can hold, and whether its entities can nest.
CASES = [
    *[
        ("conll", partial(save_lines, partial(columns, roles=roles, row=row)), SPACES, False)
        for roles in ("BIIB", "IIII", "BMES", "BIES", "BILU")
        for row in ("{}\t{}", "{} {}")
    ],
    ("weibo", partial(save_lines, partial(columns, row="{}0\t{}")), " \u3000", False),
    ("ontonotes", partial(save_lines, ontonotes), "", False),
    *[
        (shape.__name__.replace("_", "-"), partial(save_json, shape), ANY, True)
        for shape in (doccano, prodigy, tagged, cluener, cmeee, label_studio)
    ],
    ("brat", save_brat, ANY, True),
    ("spacy", lambda records, folder: write_docbin(records, folder / "data.spacy"), ANY, True),
]


def test_every_format_has_a_case():
    assert {case[0] for case in CASES} == set(FORMATS) - {"spans"}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("name", "save", "whitespace", "nested"), CASES, ids=[case[0] for case in CASES])
def test_round_trip(tmp_path, name, save, whitespace, nested, seed):
    rng = random.Random(seed)
    records = [random_record(rng, whitespace, nested) for _ in range(100)]
    save(records, tmp_path)
    corpus = read_corpus(tmp_path, assume=["code-points"] if name == "doccano" else ())
    assert corpus.formats == [name]
    assert corpus.records == records


@pytest.mark.parametrize(("name", "save", "whitespace", "nested"), CASES, ids=[case[0] for case in CASES])
def test_a_damaged_file_gives_sound_records_or_one_line(fuzz, tmp_path, name, save, whitespace, nested):
    rng = random.Random(0)
    save([random_record(rng, whitespace, nested) for _ in range(4)], tmp_path)
    path = max(tmp_path.glob("*.ann" if name == "brat" else "*"), key=lambda file: file.stat().st_size)

    def read():
        for record in read_corpus(path, format=rng.choice([name, None])).records:
            for start, end, label in record.entities:
                assert 0 <= start < end <= len(record.text) and label.strip()
                assert record.text[start:end] == record.text[start:end].strip()

    fuzz(path, read)
