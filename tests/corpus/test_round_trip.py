"""Random records, written as each format's own tool would, must read back the same."""

import csv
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


def tags_of(record, roles="BIIB"):
    begin, inside, end, single = roles
    tags = ["O"] * len(record.text)
    previous = None
    for start, stop, label in record.entities:
        marks = [begin, *[inside] * (stop - start - 2), end] if stop - start > 1 else [single]
        if roles == "IIII" and previous == (start, label):
            marks[0] = "B"
        tags[start:stop] = [f"{mark}-{label}" for mark in marks]
        previous = (stop, label)
    return tags


def columns(records, roles="BIIB", row="{}\t{}"):
    for record in records:
        yield "".join(row.format(*pair) + "\n" for pair in zip(record.text, tags_of(record, roles)))


def tab_parted(records):
    return ("\x02".join(record.text) + "\t" + "\x02".join(tags_of(record)) for record in records)


def word_tags(records):
    return (" ".join(map("{}/{}".format, record.text, tags_of(record))) for record in records)


def marked_up(records, opening, closing, escape=str):
    for record in records:
        characters = [*map(escape, record.text)]
        for start, end, label in record.entities:
            characters[start] = opening.replace("LABEL", label) + characters[start]
            characters[end - 1] += closing.replace("LABEL", label)
        yield "".join(characters)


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


def own_names(text, entities):
    found = [{"what": label, "at": {"p": a, "q": b - 1}, "seen": text[a:b]} for a, b, label in entities]
    return {"serial": "a1", "body": text, "found": found}


def spacy_pairs(text, entities):
    return [text, {"entities": entities}]


def token_lists(text, entities):
    return {"tokens": list(text), "ner_tags": tags_of(Record(text, entities))}


def save_table(rows, records, folder):
    with (folder / "data").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(row for record in records for row in rows(record))


def spans_in_a_cell(record):
    return [[record.text, json.dumps(tagged(record.text, record.entities)["ents"])]]


def character_rows(record):
    return [*zip(record.text, tags_of(record)), []]


def save_two_files(records, folder):
    (folder / "a.words").write_bytes("".join(" ".join(record.text) + "\n" for record in records).encode())
    (folder / "a.tags").write_bytes("".join(" ".join(tags_of(record)) + "\n" for record in records).encode())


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
    ("spans", partial(save_json, own_names), ANY, True),
    ("spans", partial(save_json, spacy_pairs), ANY, True),
    ("spans", partial(save_table, spans_in_a_cell), ANY, True),
    ("conll", partial(save_table, character_rows), " ,\u3000", False),
    ("sequences", partial(save_json, token_lists), ANY, False),
    ("sequences", partial(save_lines, tab_parted), " \u3000", False),
    ("sequences", save_two_files, " \u3000", False),
    ("word-tags", partial(save_lines, word_tags), "/\u3000", False),
    *[
        (
            "markup",
            partial(save_lines, partial(marked_up, opening=a, closing=b, escape=escape)),
            SPACES,
            False,
        )
        for a, b, escape in [
            ("{{LABEL:", "}}", str),
            ("[@", "#LABEL*]", str),
            ("<LABEL>", "</LABEL>", html.escape),
            ('<e type="LABEL">', "</e>", html.escape),
        ]
    ],
    ("brat", save_brat, ANY, True),
    ("spacy", lambda records, folder: write_docbin(records, folder / "data.spacy"), ANY, True),
]


def test_every_format_has_a_case():
    assert {case[0] for case in CASES} == set(FORMATS)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("name", "save", "whitespace", "nested"), CASES, ids=[case[0] for case in CASES])
def test_round_trip(tmp_path, name, save, whitespace, nested, seed):
    rng = random.Random(seed)
    records = [random_record(rng, whitespace, nested) for _ in range(100)]
    save(records, tmp_path)
    # Random texts give no hint of what offsets count, so layouts with no copy have to be told.
    has_no_copy = getattr(save, "args", [None])[0] in (doccano, prodigy, spacy_pairs)
    corpus = read_corpus(tmp_path, assume=["code-points"] if has_no_copy else ())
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
