import pytest

TEXT = "林晓舟苏在杭州"
EXPECTED = [(TEXT, [(0, 3, "PER"), (3, 4, "PER"), (5, 7, "LOC")])]
BIO = "B-PER I-PER I-PER B-PER O B-LOC I-LOC"


def columns(tokens, tags, row="{token} {tag}"):
    pairs = enumerate(zip(tokens, tags.split(), strict=True), 1)
    return "".join(row.format(n=n, token=token, tag=tag) + "\n" for n, (token, tag) in pairs)


@pytest.mark.parametrize(
    "tags",
    [
        BIO,
        "I-PER I-PER I-PER B-PER O I-LOC I-LOC",
        "I-PER I-PER E-PER I-PER O I-LOC I-LOC",
        "B-PER M-PER E-PER S-PER O B-LOC E-LOC",
        "B-PER I-PER E-PER S-PER O B-LOC E-LOC",
        "B-PER I-PER L-PER U-PER O B-LOC L-LOC",
        "B-PER I-PER I-PER S-PER O B-LOC I-LOC",
        "B_PER I_PER I_PER B_PER 0 B_LOC I_LOC",
        "PER-B PER-I PER-I PER-B O LOC-B LOC-I",
        "b-PER i-PER i-PER b-PER o b-LOC i-LOC",
    ],
)
def test_schemes_give_the_same_spans(read, notes, tags):
    assert read(columns(TEXT, tags)) == EXPECTED
    assert notes(columns(TEXT, tags)) == []


@pytest.mark.parametrize("label", ["GPE.NAM", "WORK-OF-ART", "疾病和诊断", "E-MAIL", "TYPE_B"])
@pytest.mark.parametrize("tags", ["B-{0} I-{0} O B-X", "{0}-B {0}-I O X-B"])
def test_labels_keep_their_punctuation(read, label, tags):
    assert read(columns("杭州的山", tags.format(label))) == [("杭州的山", [(0, 2, label), (3, 4, "X")])]


@pytest.mark.parametrize(
    "row",
    [
        "{token}\t{tag}",
        "{token}    {tag}  ",
        "{token} \t{tag}\t",
        "{tag}\t{token}",
        '"{token}"\t"{tag}"',
        "{token} n {tag}",
        "{token} {tag} 0.9",
        "{token} 0 {tag}",
        "{token} -X- _ {tag}",
        "{token} NN B-NP {tag}",
        "{token} {tag} B-NP",
        "{n} {token} {tag}",
        "doc1 7 {token} {tag}",
        "{n}\t{token}\t{tag}\t-\t-",
        "{n}\t{token}\t{tag}\tO\t-",
        "{token}\t{tag}\r",
    ],
)
def test_column_layouts(read, row):
    assert read(columns(TEXT, BIO, row)) == EXPECTED


@pytest.mark.parametrize(
    "row", ["{token} {tag}", "{token}\t{tag}", "{n}\t{token}\t{tag}\t-", "{token} x {tag}"]
)
@pytest.mark.parametrize("token", [" ", "\t", "\u3000", "\u2028", "#", "0", "O", '"', "{"])
def test_awkward_tokens(read, row, token):
    text = f"{token}杭{token}州"
    if token == "\t" and "{n}" in row:
        text = text.replace("\t", " ")
    assert read(columns(text, "O B-LOC I-LOC I-LOC", row)) == [(text, [(1, 4, "LOC")])]


def test_a_space_stripped_from_its_row_is_restored(read, notes):
    content = "杭 B-LOC\nO\n州 O\n"
    assert read(content) == [("杭 州", [(0, 1, "LOC")])]
    assert notes(content) == [(2, "Repaired: rows with a tag and no token, read as a space")]


def test_a_spreadsheets_header_and_quotes(read):
    assert read('token\ttag\n""""\tO\n杭\tB-LOC\n","\tO\n') == [('"杭,', [(1, 2, "LOC")])]


def test_comments_document_marks_and_no_last_blank_line(read):
    content = (
        "-DOCSTART- -X- O O\n\n# from the weekly export\n杭 B-LOC\n# id = 0\n州 I-LOC\n\n\n \n# note\n雨 O"
    )
    assert read(content) == [("杭州", [(0, 2, "LOC")]), ("雨", [])]


def test_words_run_together_unless_both_are_latin(read):
    content = columns(["她", "加入", "Blue", "Lake", "实验室", "I", "T"], "O O B-ORG I-ORG I-ORG O O")
    assert read(content) == [("她加入Blue Lake实验室IT", [(3, 15, "ORG")])]


def test_the_text_comment_gives_the_spaces(read, refusal):
    rows = columns(["她", "加入", "Blue", "Lake", "。"], "O O B-ORG I-ORG O", "{n}\t{token}\t{tag}\t-\t-")
    assert read("# text = 她加入 Blue  Lake。\n" + rows) == [("她加入 Blue  Lake。", [(4, 14, "ORG")])]
    assert "line 3: the rows differ" in refusal("# text = 她已加入Blue Lake。\n" + rows)
    assert "the rows differ" in refusal("# text = 她加入Blue Lake。好\n" + rows)


def test_a_change_of_label_inside_an_entity_is_reported(read, notes):
    content = "杭 B-LOC\n州 I-ORG\n"
    assert read(content) == [("杭州", [(0, 1, "LOC")])]
    assert notes(content) == [(2, "Left out: tags that continue no entity of their label")]


def test_a_missing_end_tag_is_reported(read, notes):
    content = columns("杭州和苏州", "B-LOC M-LOC O B-LOC E-LOC")
    assert read(content) == [("杭州和苏州", [(0, 2, "LOC"), (3, 5, "LOC")])]
    assert notes(content) == [(1, "Repaired: entities with no end tag, closed at their last row")]


@pytest.mark.parametrize("last", ["I", "E"])
def test_a_break_inside_an_entity_is_rejoined(read, notes, last):
    content = f"在 O\n青 B-ORG\n\n岚 I-ORG\n\n社 {last}-ORG\n见 O\n苏 S-PER\n\n雨 O\n"
    assert read(content) == [("在青岚社见苏", [(1, 4, "ORG"), (5, 6, "PER")]), ("雨", [])]
    assert [line for line, _ in notes(content)] == [4, 6]


def test_iob1_sentences_are_not_rejoined(read):
    assert read("杭 I-LOC\n\n苏 I-LOC\n") == [("杭", [(0, 1, "LOC")]), ("苏", [(0, 1, "LOC")])]


def test_two_columns_of_entity_tags_are_reported(notes):
    assert notes("杭 B-LOC B-ORG\n州 I-LOC I-ORG\n") == [
        (0, "Check: files with more than one column of entity tags")
    ]


@pytest.mark.parametrize("row", ["州 X-LOC", "州", "州 I-", "州 苏 I-LOC", "# X-LOC"])
def test_a_bad_row_is_named(refusal, row):
    assert "data.txt, line 3: " in refusal(f"在 O\n杭 B-LOC\n{row}\n")


@pytest.mark.parametrize(
    "row", ["林晓舟今天去杭州开会。 -X- _ B-PER", "林晓舟到了 -X- _ B-PER", "林晓舟到了。\tB-PER"]
)
def test_whole_sentences_as_tokens_are_refused(refusal, row):
    assert "lost the entities' boundaries; use the JSON export" in refusal(f"{row}\n\n" * 3)


def test_weibo_positions_go_and_digits_stay(read):
    tokens = ["杭0", "州1", "30", *[f"a{position}" for position in range(11)], "\ufffd\ufffd0"]
    content = columns(tokens, "B-GPE.NAM I-GPE.NAM" + " O" * 13, "{token}\t{tag}")
    assert read(content) == [("杭州3" + "a" * 11 + "\ufffd\ufffd", [(0, 2, "GPE.NAM")])]
    assert read("杭0\tB-GPE.NAM\n") == [("杭", [(0, 1, "GPE.NAM")])]


def test_words_that_end_in_digits_are_not_weibo(read, refusal):
    assert read("歼20 B-PRODUCT\nA4 O\n") == [("歼20A4", [(0, 3, "PRODUCT")])]
    assert "line 2: '州' is not a character and its position" in refusal("杭0 B-LOC\n州 O\n", format="weibo")
