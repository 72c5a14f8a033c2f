from html.parser import HTMLParser

from spacy_bigcnn.evaluation.metrics import measure
from spacy_bigcnn.evaluation.mistakes import Comparison
from spacy_bigcnn.evaluation.pages import SHOWN_PER_KIND, render_head, render_report, render_texts
from spacy_bigcnn.tags import Entity

MARKUP = '"><script src="x">alert(1)</script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def report(comparisons, name="model"):
    return Page(render_report(comparisons, measure(comparisons), model=name, gold=name, notes=[name]))


def test_markup_in_texts_labels_and_names_stays_text():
    predicted = {Entity(0, len(MARKUP), MARKUP): 0.5}
    tagged = Page(render_head(MARKUP) + render_texts([(MARKUP, predicted)]))
    for page in report([Comparison(MARKUP, [Entity(0, 1, f"a.{MARKUP}")], predicted)], MARKUP), tagged:
        assert "script" not in page.tags
        assert not {"src", "href"} & set(dict(page.attributes))
        assert ("data-label", MARKUP) in page.attributes
        assert MARKUP in page.text


def test_marking_adds_nothing_to_a_text():
    page = Page(render_texts([(" 林晓舟杭州\t到了", {Entity(1, 4, "PER"): 0.5, Entity(4, 6, "LOC"): None})]))
    assert page.text == " 林晓舟杭州\t到了\n"
    assert page.tags == ["p", "mark", "mark"]


def test_a_mistake_in_a_long_text_is_shown_with_its_neighbourhood():
    page = report([Comparison("前" * 500 + "杭州" + "后" * 500, [Entity(500, 502, "LOC")], {})])
    assert page.text.count("…" + "前" * 20 + "杭州" + "后" * 20 + "…") == 2


def test_a_common_kind_does_not_crowd_out_the_others():
    city = Entity(0, 2, "LOC")
    page = report(
        [*[Comparison("杭州", [], {city: 0.9})] * (SHOWN_PER_KIND + 1), Comparison("杭州", [city], {})]
    )
    assert page.attributes.count(("class", "spurious")) == SHOWN_PER_KIND
    assert page.attributes.count(("class", "missed")) == 1
    assert f"At most {SHOWN_PER_KIND} of each kind" in page.text
