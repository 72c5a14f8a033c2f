import pytest
import spacy

import spacy_bigcnn
from spacy_bigcnn.decoding.patterns import find_patterns
from spacy_bigcnn.text.folding import standard_folding


def found(*texts):
    whole = "".join(texts)
    return [(whole[start:end], label) for start, end, label in find_patterns(standard_folding()(texts))]


@pytest.mark.parametrize(
    ("label", "value"),
    [
        *(
            ("PHONE", value)
            for value in ["13812345678", "+86 138-1234-5678", "138****5678", "１３８１２３４５６７８"]
        ),
        *(("PHONE", value) for value in ["010-62345678转805", "（0571）88123456", "400-820-1234"]),
        *(("PHONE", value) for value in ["0912-345-678", "(02)2381-4470分機312", "+852 2598 4417"]),
        ("EMAIL", "Lin.Xiaozhou+ner@mail.example.com.cn"),
        *(("URL", value) for value in ["https://example.org/a?b=1&c=%20", "www.example.io", "example.com/x"]),
        *(("ID_NUMBER", value) for value in ["11010519491231002X", "110105********002X", "A123456789"]),
        *(("ID_NUMBER", value) for value in ["A123456(3)", "4111 1111 1111 1111", "91350100M000100Y43"]),
    ],
)
@pytest.mark.parametrize("frame", ["{}", "请记下{}。", "林晓舟{}，已核对", "😀 {}, ok"])
def test_each_form_is_found_whole(label, value, frame):
    assert found("前一条文本", frame.format(value)) == [(value, label)]


@pytest.mark.parametrize(
    "text",
    [
        *["110105194912310021", "A123456788", "A123456(4)", "4111 1111 1111 1112", "91350100M000100Y44"],
        *["营收13812345678元", "3.13812345678", "订单号2138123456789", "2014-08-07 12:30", "共25984417人"],
        *["运行setup.py", "腾讯控股0700.HK", "账号0308 0012 0000 4571"],
    ],
)
def test_wrong_check_digits_and_other_numbers_are_left_alone(text):
    assert found(text) == []


def test_eight_digits_are_a_phone_number_after_a_word_for_it():
    assert found("電話：2598 4417") == [("2598 4417", "PHONE")]


def test_a_number_never_runs_from_one_text_into_the_next():
    assert found("138123", "45678") == []


def test_the_setting_reaches_every_interface_and_is_saved(tmp_path):
    text = "收件人林晓舟13812345678，身份证11010519491231002X"
    assert "PHONE" not in {entity.label_ for entity in spacy_bigcnn.load()(text).ents}
    spacy_bigcnn.load(config={"components.ner.patterns": True}).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    expected = [(3, 6, "PER"), (6, 17, "PHONE"), (21, 39, "ID_NUMBER")]
    assert [(entity.start_char, entity.end_char, entity.label_) for entity in nlp(text).ents] == expected
    assert [entity[:3] for entity in next(nlp.get_pipe("ner").extract([text]))] == expected


def test_the_dictionary_overrules_a_pattern_only_with_a_term_that_covers_it(nlp):
    ner = nlp.get_pipe("ner")
    ner.patterns = True
    ner.dictionary.add("Example.com", "ORG")
    ner.dictionary.block("400-820-1234")
    results = ner.extract(["example.com", "a@example.com", "400-820-1234"])
    assert [[entity[:3] for entity in each] for each in results] == [[(0, 11, "ORG")], [(0, 13, "EMAIL")], []]
