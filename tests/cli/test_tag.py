import io
import json
import multiprocessing
import os
import subprocess
import sys
from contextlib import closing
from itertools import count, islice
from pathlib import Path

import pytest
import spacy
from spacy.training import Example
from typer.testing import CliRunner

from spacy_bigcnn.bulk import extractor, reading
from spacy_bigcnn.bulk.reading import Chunk, read_lines
from spacy_bigcnn.bulk.workers import CHUNKS_AHEAD_PER_WORKER, Job, tag_chunks
from spacy_bigcnn.bulk.writing import OutputFormat
from spacy_bigcnn.cli import app
from spacy_bigcnn.corpus import read_corpus
from spacy_bigcnn.errors import InputError

TERMS = {"林晓舟": "PER", "杭州": "LOC", "Blue  Lake": "ORG"}
TEXTS = [
    "😀林晓舟在杭州杭州",
    "",
    " ",
    "\t\u3000她加入Blue  Lake。 ",
    '{"text": "杭州"}',
    "# 甲\u2028乙\x0c杭州",
]


@pytest.fixture
def tag(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None):
        arguments = ["tag", "--model", model, *arguments]
        return CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)

    return run


def parse(output):
    return [json.loads(line) for line in output.splitlines()]


def as_jsonl(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


def test_a_line_out_for_each_line_in(tag):
    records = parse(tag(stdin="\n".join(TEXTS)).stdout_bytes)
    assert [record["text"] for record in records] == TEXTS
    assert [len(record["ents"]) for record in records] == [3, 0, 0, 1, 1, 1]
    assert records[0]["ents"][0] == {"start": 1, "end": 4, "label": "PER", "text": "林晓舟", "score": None}


def test_scores_dictionary_and_threshold(tag):
    text = "林晓舟在青岚科技上班"
    nlp = spacy.blank("zh")
    nlp.add_pipe("bigcnn_ner", name="ner")
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc(text), {"entities": [(0, 3, "PER")]})])
    nlp.to_disk("untrained")
    Path("terms.tsv").write_text("青岚科技\tORG\n", encoding="utf-8")

    def entities(*options):
        result = tag("--model", "untrained", "--dictionary", "terms.tsv", *options, stdin=text)
        return {entity["text"]: entity["score"] for entity in json.loads(result.stdout)["ents"]}

    nlp.get_pipe("ner").dictionary.load("terms.tsv")
    assert entities() == pytest.approx({span.text: span._.score for span in nlp(text).ents}, abs=1e-3)
    assert list(entities("--threshold", "0.999")) == ["青岚科技"]


def test_other_fields_pass_through(tag):
    fields = {"id": 2**70, "meta": {"note": "\ud800"}, "body": "杭州"}
    Path("in.jsonl").write_text(json.dumps({**fields, "ents": "stale"}) + "\n\n")
    first, blank = parse(tag("in.jsonl", "--text-field", "body").stdout_bytes)
    assert first.pop("ents")[0]["text"] == "杭州"
    assert first == fields
    assert blank == {"body": "", "ents": []}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("written", "named"),
    [("utf-8", "utf-8"), ("utf-8-sig", "utf-8"), ("gb18030", "gbk"), ("utf-16", "utf-16")],
)
def test_blocks_may_end_anywhere(monkeypatch, newline, written, named):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 5)
    lines = ["林晓舟", "", "a杭州", "到了"]
    chunks = read_lines(io.BytesIO(newline.join([*lines, ""]).encode(written)), "in", named)
    assert [pair for chunk in chunks for pair in enumerate(chunk.lines, chunk.first)] == list(
        enumerate(lines, 1)
    )


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_CHARACTERS", 10)
    with pytest.raises(InputError, match="in, line 2: over 10 characters"):
        list(read_lines(io.BytesIO(b"a\n" + b"b" * 11), "in", "utf-8"))


@pytest.mark.parametrize("name", ["out.jsonl", "out.conll"])
def test_the_output_can_be_trained_on(tag, name):
    texts = [text for text in TEXTS if text.strip()] + ["\\n O 0 \ufeff杭州", "-DOCSTART-"]
    expected = parse(tag("--input-format", "jsonl", stdin=as_jsonl(texts)).stdout_bytes)
    tag("--input-format", "jsonl", "--output", name, stdin=as_jsonl(texts))
    records = read_corpus(Path(name)).records
    assert [record.text for record in records] == texts
    assert [list(record.entities) for record in records] == [
        list(extractor.scores_by_entity(record["ents"])) for record in expected
    ]


def test_conll_refuses_a_line_break(tag):
    with pytest.raises(InputError, match="standard input, line 2: the text has a line break"):
        tag("--input-format", "jsonl", "--output", "out.conll", stdin=as_jsonl(["杭州", "杭\n州"]))
    assert Path("out.conll").read_text(encoding="utf-8") == "杭\tB-LOC\n州\tI-LOC\n\n"


def test_the_texts_of_a_corpus_are_tagged(tag):
    Path("in.bmes").write_text("杭 B-GPE\n州 E-GPE\n\n好 O\n", encoding="utf-8")
    assert [(r["text"], len(r["ents"])) for r in parse(tag("in.bmes").stdout_bytes)] == [
        ("杭州", 1),
        ("好", 0),
    ]


def test_html_and_progress(tag):
    result = tag("--output", "new/out.html", "--progress", stdin="<b>杭州")
    assert "&lt;b&gt;<mark" in Path("new/out.html").read_text(encoding="utf-8")
    assert "B/s" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize(
    ("line", "message", "n_process"),
    [
        (b'{"text": ', "not a line of JSON", 1),
        (b'{"text": 3}', 'a string in "text"', 1),
        (b'["text"]', 'a string in "text"', 1),
        (b'{"text": "a\\ud83d"}', "character 2 is a lone surrogate", 1),
        (b'{"text": "%s"}' % (b"a" * 1_000_001), "over the limit of 1,000,000", 1),
        ('{"text": "林晓舟"}'.encode("gb18030"), "--encoding", 1),
        (b"\xff", "--encoding", 2),
        (b"{", "not a line of JSON", 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_named_and_what_came_before_is_whole(tag, line, message, n_process):
    good = as_jsonl(["杭州", "林晓舟"]).encode()
    Path("in.jsonl").write_bytes(good + line + b"\n" + good)
    with pytest.raises(InputError, match=f"in.jsonl, line 3: .*{message}"):
        tag("in.jsonl", "--output", "out.jsonl", "--n-process", str(n_process))
    assert [record["text"] for record in parse(Path("out.jsonl").read_bytes())] == ["杭州", "林晓舟"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["link.txt"], "also an input"),
        (["."], "also an input"),
        (["absent.txt"], "absent.txt"),
        (["--model", "absent"], "absent"),
        (["--model", "absent", "--n-process", "2"], "absent"),
        (["--threshold", "0.5"], "bigcnn_ner"),
        (["--encoding", "base64"], "unknown encoding"),
        (["--encoding", "gb18030", "--input-format", "corpus"], "standard input"),
    ],
)
def test_a_run_that_cannot_start_leaves_the_output_alone(tag, arguments, message):
    Path("out.txt").write_text("kept")
    Path("link.txt").hardlink_to("out.txt")
    with pytest.raises((InputError, OSError), match=message):
        tag(*arguments, "--output", "out.txt", stdin="杭州")
    assert Path("out.txt").read_text() == "kept"


@pytest.mark.parametrize("method", sorted(set(multiprocessing.get_all_start_methods()) - {"forkserver"}))
def test_processes_give_the_output_of_one(tag, monkeypatch, method):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 100)
    lines = "".join(f"{number}林晓舟在杭州\n" for number in range(200))
    expected = tag(stdin=lines).stdout
    default = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method(method, force=True)
    try:
        assert tag("--n-process", "2", stdin=lines).stdout == expected != ""
    finally:
        multiprocessing.set_start_method(default, force=True)


def test_reading_stays_only_a_little_ahead(model):
    numbers = count()
    chunks = (Chunk("in, line", number, ["杭州"]) for number in numbers)
    job = Job(model, -1, None, None, False, "text", OutputFormat.JSONL)
    with closing(tag_chunks(job, chunks, 2)) as results:
        assert len(list(islice(results, 50))) == 50
        assert next(numbers) <= 50 + 2 * CHUNKS_AHEAD_PER_WORKER


def test_the_vocabulary_does_not_grow(model, monkeypatch):
    monkeypatch.setattr(extractor, "ZONE_CHARACTERS", 100)
    extract = extractor.Extractor(model)
    before = len(extract._nlp.vocab.strings)
    for start in range(0x4E00, 0x4E00 + 1000, 50):
        (found,) = extract(["杭州" + "".join(map(chr, range(start, start + 50)))])
        assert found[0]["label"] == "LOC"
    assert len(extract._nlp.vocab.strings) <= before + 100


@pytest.mark.skipif(os.name != "posix", reason="other systems report a closed pipe differently")
def test_each_line_is_answered_at_once_and_a_closed_pipe_is_quiet(model):
    command = [sys.executable, "-m", "spacy_bigcnn", "tag", "--model", model, "--n-process", "2"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        for text in ["杭州", "林晓舟"]:
            process.stdin.write(f"{text}\n".encode())
            assert json.loads(process.stdout.readline())["text"] == text
        process.stdout.close()
        process.stdin.write(b"unheard\n")
        assert process.stderr.read() == b""


@pytest.mark.parametrize("good_lines", [0, 2])
def test_an_earlier_output_stays_until_the_new_one_is_whole(tag, good_lines):
    Path("out.jsonl").write_text("earlier")
    Path("in.txt").write_bytes(b"a\n" * good_lines + "杭州".encode("utf-16"))
    with pytest.raises(InputError, match="--encoding"):
        tag("in.txt", "--output", "out.jsonl")
    assert Path("out.jsonl").read_text() == "earlier"
    assert sum(len(parse(path.read_bytes())) for path in Path().glob("*.partial")) == good_lines
    tag("--output", "out.jsonl", stdin="杭州")
    assert parse(Path("out.jsonl").read_bytes())[0]["text"] == "杭州"


@pytest.mark.parametrize("stale", ["", ', "ents" : [{"ents": 1.0}] '])
def test_numbers_pass_through_digit_for_digit(tag, stale):
    numbers = f'"n": [1.10, 1e400, 0.1234567890123456789012, -0, {"9" * 5000}]'
    output = tag("--input-format", "jsonl", stdin=f'{{"text": "好"{stale}, {numbers}}}').stdout
    assert output == f'{{"text": "好", {numbers}, "ents": []}}\n'
