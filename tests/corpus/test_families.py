"""One small corpus in the layouts of many tools, none of which has a reader of its own."""

import json

import pytest

from spacy_bigcnn.corpus import read_corpus

TEXT = "林晓舟在杭州"
EXPECTED = [(TEXT, [(0, 3, "PER"), (4, 6, "LOC")])]
FOUND = [(0, 3, "PER", "林晓舟"), (4, 6, "LOC", "杭州")]
TAGS = ["B-PER", "I-PER", "I-PER", "O", "B-LOC", "I-LOC"]
WORDS, WORD_TAGS = ["林晓舟", "在", "杭州"], ["B-PER", "O", "B-LOC"]
NAMES = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def rows(row, tags=TAGS):
    return "".join(row.format(*pair) + "\n" for pair in zip(TEXT, tags))


@pytest.mark.parametrize(
    "span",
    [
        lambda a, b, label, copy: [label, a, b],
        lambda a, b, label, copy: [[a, b], label],
        lambda a, b, label, copy: [f"T{a}", label, a, b - 1, copy],
        lambda a, b, label, copy: [copy, label],
        lambda a, b, label, copy: {"type": label, "pos": [a, b]},
        lambda a, b, label, copy: {"label_type": label, "overlap": 0, "start_pos": a, "end_pos": b},
        lambda a, b, label, copy: {
            "entity_index": {"begin": a, "end": b},
            "entity_type": label,
            "entity": copy,
        },
        lambda a, b, label, copy: {"起始": a, "结束": b - 1, "类型": label, "实体": copy},
        lambda a, b, label, copy: {"e": b, "n": 1, "s": a, "t": label, "w": copy},
        lambda a, b, label, copy: {"start": a, "end": b, "value": copy, "entity": label},
        lambda a, b, label, copy: {"mention": copy, "offset": str(a), "type": label, "kb_id": "41"},
        lambda a, b, label, copy: {"offset": a, "length": b - a, "category": label, "score": 1.0},
        lambda a, b, label, copy: {"index": [*range(a, b)], "type": label},
        lambda a, b, label, copy: {"type": label, "places": [[a, b]]},
        lambda a, b, label, copy: {"name": copy, "type": label},
        lambda a, b, label, copy: {"start": a, "end": b, "token_start": 0, "token_end": 1, "label": label},
    ],
)
@pytest.mark.parametrize(("text", "spans"), [("originalText", "entities"), ("正文", "found")])
def test_spans_under_any_names(read, span, text, spans):
    record = {"id": "a7", text: TEXT, spans: [span(*found) for found in FOUND], "source": "web"}
    assert read([record, {text: "今天下雨", spans: []}]) == [*EXPECTED, ("今天下雨", [])]


TRIPLES = [[0, 3, "PER"], [4, 6, "LOC"]]


@pytest.mark.parametrize(
    "content",
    [
        [[TEXT, {"entities": TRIPLES}]],
        [[[TEXT, TRIPLES]]],
        [{"classes": ["PER", "LOC"], "annotations": [[TEXT, {"entities": TRIPLES}], None]}],
        [{"version": "1", "data": {"examples": [{"text": TEXT, "label": TRIPLES}]}}],
        [{"doc-1": {"text": TEXT, "label": TRIPLES}}],
        [{"document": {"text": TEXT, "entities": TRIPLES}}],
        [{"text": TEXT, "label": {"PER": [[0, 3]], "LOC": [[4, 6]]}}],
        [{"text": TEXT, "label": {"PER": {"林晓舟": [[0, 3]]}, "LOC": {"杭州": [[4, 6]]}}}],
        [{"text": TEXT, "label": {"PER": ["林晓舟"], "LOC": ["杭州"]}}],
        [{"text": TEXT, "entities": {"林晓舟": "PER", "杭州": "LOC"}}],
        [{"text": TEXT, "entities": {"start": [0, 4], "end": [3, 6], "label": ["PER", "LOC"]}}],
        [{"text": TEXT, "spans": [{"start": a, "end": b, "type": label} for a, b, label in TRIPLES]}],
        [{"text": TEXT, "tags": TAGS[:3] + ["O"] * 3, "entities": TRIPLES}],
        [{"tokens": WORDS, "entities": [[0, 1, "PER"], [2, 3, "LOC"]], "relations": [[0, 1, "in"]]}],
        [{"tokenized_text": WORDS, "ner": [[0, 0, "PER"], [2, 2, "LOC"]]}],
        [
            {"content": TEXT, "prompt": c, "result_list": [{"text": d, "start": a, "end": b}]}
            for a, b, c, d in FOUND
        ],
        [
            {
                "context": " ".join(TEXT),
                "entity_label": c,
                "query": "找出名称",
                "span_position": [f"{a};{b - 1}"],
            }
            | {"start_position": [a], "end_position": [b - 1], "impossible": False}
            for a, b, c, _ in FOUND
        ],
        f"TRAIN_DATA = [\n    ('{TEXT}', {{'entities': [(0, 3, 'PER'), (4, 6, 'LOC')]}}),\n]\n",
        f"{{'text': '{TEXT}', 'label': {TRIPLES}}}\n",
        f'id,text,label\r\n1,{TEXT},"{TRIPLES}"\r\n',
        f"Weekly export;\ntext;label\n\n{TEXT};{TRIPLES}\n;\n",
        f"{TEXT}\t{json.dumps(TRIPLES)}\n",
        f"text,start,end,label\n{TEXT},0,3,PER\n{TEXT},4.0,6.0,LOC\n",
        f"句子\t实体\t开始\t结束\t类别\n{TEXT}\t林晓舟\t0\t2\tPER\n{TEXT}\t杭州\t4\t5\tLOC\n",
        f"{TEXT}|||0    2    PER|||4    5    LOC|||\n",
        f"{TEXT}|||0 3 PER|||4 6 LOC\n",
        [{"tokens": WORDS, "pos_tags": [1, 1, 2], "ner_tags": WORD_TAGS}],
        [{"text": TEXT, "label": " ".join(TAGS)}],
        [{"text": " ".join(TEXT), "label": TAGS}],
        [[[list(TEXT), TAGS]]],
        [[[*zip(TEXT, TAGS)]]],
        [{"sentence": [{"word": word, "tag": tag} for word, tag in zip(WORDS, WORD_TAGS)]}],
        f'tokens,tags\n"{list(TEXT)}","{TAGS}"\n',
        f"text,BIO_anno,class\n{TEXT},{' '.join(TAGS)},2\n",
        f"{' '.join(WORDS)}\t{' '.join(WORD_TAGS)}\n",
        f"{TEXT}\tPER-B PER-I PER-I p-B LOC-B LOC-I\n".replace("\t", "。\t").replace("\n", " w-B\n"),
        "word,tag\n" + rows("{},{}") + ",\n",
        "字;类别\n" + rows('"{}";"{}"'),
        rows("{}, {}"),
        "Weekly report\n" + rows("{} {}", ["PER", "PER", "PER", "O", "LOC", "LOC"]),
        f'text, label\n{TEXT}, "{TRIPLES}"\n  \n',
        rows("{}/{}"),
        rows("{}\t{}", ["PER", "PER", "PER", "O", "LOC", "LOC"]),
        "char label\n" + rows("{} {}", ["PER", "PER", "PER", "O", "LOC", "LOC"]),
        rows("{}/{}").replace("\n", " "),
        "林晓舟/PER 在/O 杭州/LOC\n",
        "{{PER:林晓舟}}在{{LOC:杭州}}\n",
        "[@林晓舟#PER*]在[$杭州#LOC*]\n",
        "[林晓舟](PER)在[杭州](LOC)\n",
        "<PER>林晓舟</PER>在<LOC>杭州</LOC>\n",
        '<?xml version="1.0"?>\n<all>\n<row n="1"><e type="PER">林晓舟</e>在'
        '<e type="LOC">杭州</e></row>\n</all>\n',
    ],
)
def test_layouts(read, content):
    ((text, entities),) = read(content)
    assert [(text.removesuffix("。"), entities)] == EXPECTED


def test_the_summary_says_how_the_file_was_understood(write):
    spans = [{"a": a, "b": b - 1, "kind": label, "seen": copy} for a, b, label, copy in FOUND]
    assert (
        "Understood as: text in 'body', spans in 'found', start in 'a', end in 'b', label in 'kind', "
        "copy in 'seen'; ends are inclusive"
    ) in read_corpus(write([{"body": TEXT, "found": spans}])).summary()


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        ({"text": TEXT, "gold_spans": TRIPLES, "model_spans": [[0, 2, "PER"]]}, {"spans": "gold_spans"}),
        ({"正文": TEXT, "标题": "关于出差的通知", "label": TRIPLES}, {"text": "正文"}),
        ({"text": TEXT, "label": [[a, b, c, "sure"] for a, b, c in TRIPLES]}, {"label": "item 3"}),
        ({"text": TEXT, "first": TAGS, "second": ["B-ORG", *["O"] * 5]}, {"tags": "first"}),
    ],
)
def test_two_readings_are_named_with_the_option_that_settles_them(read, refusal, record, fields):
    ((part, name),) = fields.items()
    assert "--fields" in refusal([record]) and f"{part}={name}" in refusal([record])
    assert read([record], fields=fields) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        [{"tokens": list(TEXT), "ner_tags": [1, 2, 2, 0, 3, 4]}],
        rows("{} {}", "122034"),
        f"{TEXT}\t1 2 2 0 3 4\n",
    ],
)
def test_integer_tags_take_their_names_from_the_option(read, refusal, content):
    assert "its tags are numbers" in refusal(content) and "--tag-names" in refusal(content)
    assert read(content, tag_names=NAMES) == EXPECTED
    assert "it has the tag 4, and --tag-names goes up to 3" in refusal(content, tag_names=NAMES[:4])


def test_integer_labels_of_spans_take_their_names_too(read):
    spans = [{"start": 0, "end": 3, "label": 0}, {"start": 4, "end": 6, "label": 1}]
    assert read([{"text": TEXT, "spans": spans}], tag_names=["PER", "LOC"]) == EXPECTED


def test_offsets_with_no_copy_are_checked_in_every_layout(read, refusal):
    table = "text,start,end,label\n😀林晓舟到了,2,5,PER\n"
    assert "'林晓舟' with --assume utf-16" in refusal(table)
    assert read(table, assume=["utf-16"]) == [("😀林晓舟到了", [(1, 4, "PER")])]
    short = [[text, {"entities": [[2, 3, "LOC"]]}] for text in ("他在杭州。", "她去苏州。")]
    assert "'杭州' with --assume inclusive-ends" in refusal(short)


def test_an_entity_with_no_offsets_that_occurs_twice_is_unknown(write, refusal):
    def record(*mentions):
        return [
            {"text": "杭州医院在杭州，杭州很美", "entities": [{"word": m, "type": "X"} for m in mentions]}
        ]

    path = write(record("杭州", "杭州医院"))
    (unsure,) = read_corpus(path).records
    assert (unsure.entities, unsure.unknown) == (((0, 4, "X"),), ((5, 7), (8, 10)))
    (every,) = read_corpus(path, assume=["every-occurrence"]).records
    assert every.entities == ((0, 4, "X"), (5, 7, "X"), (8, 10, "X"))
    assert "'苏州', which is not in the text" in refusal(record("苏州", "杭州医院"))


def test_a_discontinuous_list_of_positions_is_unknown(write):
    spans = [{"index": [0, 2, 3], "type": "BODY"}, {"index": [1, 2, 3], "type": "BODY"}]
    (record,) = read_corpus(write([{"sentence": list("左右肺叶"), "ner": spans}])).records
    assert (record.entities, record.unknown) == (((1, 4, "BODY"),), ((0, 1),))


def test_peoples_daily_keeps_names_and_joins_their_parts(read):
    line = "20200105-01-002-003/m  林/nr  晓舟/nr  苏/nr  棠/nr  到/v  [杭州/ns  医院/n]nt  1/2/m  。/w\n"
    assert read(line) == [("林晓舟苏棠到杭州医院1/2。", [(0, 3, "nr"), (3, 5, "nr"), (6, 10, "nt")])]
    assert read(line, assume=["all-entities"], only=["m"])[0][1] == [(10, 13, "m")]


def test_a_column_of_sentence_numbers_parts_sentences(read):
    content = 'Sentence #,Word,Tag\nSentence: 1,杭,B-LOC\n,州,I-LOC\nSentence: 2,雨,O\n,",",O\n'
    assert read(content) == [("杭州", [(0, 2, "LOC")]), ("雨,", [])]


def test_two_parallel_files(write, refusal):
    tags = " ".join(TAGS) + "\nO O\nO O\n"
    assert "no file beside it has lines that fit" in refusal(tags, "train.out")
    folder = write(" ".join(TEXT) + "\n下 雨\n天 晴\n", "train.in").parent
    write("天晴\n", "other.in")
    corpus = read_corpus(folder)
    assert [(record.text, list(record.entities)) for record in corpus.records[:2]] == [
        *EXPECTED,
        ("下雨", []),
    ]
    assert [note.place.file for note in corpus.notes] == [str(folder / "other.in")]
    assert "line 3: 4 tags do not match" in refusal(tags[:-1] + " O O\n", "train.out")


def test_markup_nests_and_leaves_other_brackets_alone(read):
    assert read("<ORG><LOC>杭州</LOC>医院</ORG>说1<2<br>\n") == [
        ("杭州医院说1<2<br>", [(0, 2, "LOC"), (0, 4, "ORG")])
    ]
    assert read("[@[@杭州#LOC*]医院#ORG*][图]\n", "a.txt.ann") == [
        ("杭州医院[图]", [(0, 2, "LOC"), (0, 4, "ORG")])
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{{PER:林晓舟}}到了\n在{{LOC:杭州\n", "line 2: '{{LOC:杭州' is not closed"),
        ("<PER>林晓舟</LOC>在<LOC>杭州</PER>。\n", "line 1: </LOC> closes no entity"),
        ('在<e start="0" end="2">杭州</e>\n', "gives entities by their offsets"),
        ([{"tokens": WORDS, "tags": TAGS}], "line 1: 6 tags do not match"),
        ("这家店很好吃，下次再来\t1\n等了很久，再也不来了\t0\n", "gives each a class"),
        ("杭州/ns 在/p 下雨/v 。/w 好/a 的/u\n苏州 。/w\n", "line 2: '苏州' is not a word and its tag"),
        (f'text,label\n{TEXT},"{TRIPLES}"\n{TEXT},"[[0, 3"\n', "line 3: 'label' should be a list"),
        ("word,tag\n林,B PER\n" + rows("{},{}"), "line 2: '林,B PER' should be 2 columns"),
        ([{"text": TEXT, "spans": [[0, 3]]}], "spans with a label"),
    ],
)
def test_a_refusal_names_the_true_cause(refusal, content, cause):
    assert cause in refusal(content)
