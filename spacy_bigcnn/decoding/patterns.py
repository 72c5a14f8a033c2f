"""Contact details and identity numbers, found by their form and check digit."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from ..tags import Entity, outermost
from ..text.texts import Texts
from . import check_digits
from .dictionary import Entry, Matches, furthest_ends

# The text is folded: every letter is small, and full-width digits and marks are ASCII.
# Only runs of ASCII are searched, so most Chinese text is passed over quickly.
_STRETCH = re.compile(r"[(+0-9a-z][ -~]{5,}(?:(?:转|分机)[ -~]+)*")
_SEPARATORS = re.compile(r"[ ()-]")

_HOST = r"(?:[a-z0-9][a-z0-9-]{0,62}\.){1,6}"
# Only the commonest endings, since `setup.py` and `asp.net` look like addresses too.
# Nor digits before `.hk` or `.tw`, which are a stock's code.
_BARE_HOST = rf"(?!\d+\.(?:hk|tw)){_HOST}(?:com|cn|org|edu|gov|tw|hk)(?![a-z0-9-])"
# No comma, semicolon or bracket: in Chinese text those follow an address far more often than they are in one.
_URL_CHARACTERS = r"[a-z0-9._~:/?#@$&*+=%-]*[a-z0-9_/=#%-]"

_DIGITS = r"\d{3,4}[ -]?\d{4}"
_PHONES = [
    r"(?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d[ -]?(?:\d{4}|\*{4})[ -]?\d{4}",  # mainland mobiles
    rf"(?:\(0(?:10|2\d|[3-9]\d\d)\) ?|0(?:10|2\d|[3-9]\d\d)[ -]?){_DIGITS}(?:-\d{{1,4}})?",  # and landlines
    r"400[ -]?(?:\d{3}[ -]?\d{4}|\d{4}[ -]\d{3})|400\d[ -]\d{3}[ -]\d{3}|800-\d{3}-\d{4}",  # and hotlines
    r"0(?:9\d\d|800)[ -]?\d{3}[ -]?\d{3}",  # Taiwan's mobiles and free lines
    rf"(?:\(0[2-8]\d?\) ?|0[2-8]\d?[ -]){_DIGITS}",  # and landlines
    r"(?:\(85[23]\) ?|(?:00)?85[23][ -])[2-9]\d{3}[ -]?\d{4}",  # Hong Kong and Macau
    r"(?:\+\d{1,3}|\(\+\d{1,3}\))(?:[ -]?\d){7,12}",  # any country
    # Eight bare digits may be anything, so they count only after a word for the telephone.
    r"(?:(?<=电话|致电|热线|手机|传真)|(?<=电话:|热线:|手机:|传真:)|(?<=tel:))[2-9]\d{3}[ -]?\d{4}",
]
_EXTENSION = r"(?: ?(?:转|分机|#)\d{1,5})?"
_NOT_A_LONGER_NUMBER = r"(?![.,]\d| \d{4}(?![\d-])|[元万亿股])"
_BIRTH_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"

_KINDS: list[tuple[str, str, Callable[[str], bool] | None]] = [
    ("EMAIL", rf"[a-z0-9][a-z0-9._%+-]{{0,63}}@{_HOST}[a-z]{{2,}}", None),
    (
        "URL",
        rf"(?:(?:https?|ftp)://|www\.){_URL_CHARACTERS}|{_BARE_HOST}(?:/|[/:?]{_URL_CHARACTERS})?(?![/@])",
        None,
    ),
    ("ID_NUMBER", rf"[1-8]\d{{5}} ?{_BIRTH_DATE} ?\d{{3}}[\dx]", check_digits.is_mainland_id),
    ("ID_NUMBER", r"[1-9any][1-9]\d{6}[0-9a-hj-np-rtuwxy]{10}", check_digits.is_credit_code),
    ("ID_NUMBER", r"[2-69]\d{3}(?:\d{11,15}|(?:[ -]\d{4}){3}(?:[ -]\d{3})?)", check_digits.is_bank_card),
    ("ID_NUMBER", r"[a-z][1289]\d{8}", check_digits.is_taiwan_id),
    ("ID_NUMBER", r"[a-z]{1,2}\d{6}\([\da]\)", check_digits.is_hong_kong_id),
    (
        "ID_NUMBER",
        r"(?=[\d*x]{16,19}(?![\d*]))\d{3,14}\*{4,12}\d{0,4}x?",
        None,
    ),  # any of those, partly masked
    ("ID_NUMBER", r"\d{4} (?:[\d*]{4} \*{4}|\*{4} [\d*]{4}) \d{4}", None),
    *(("PHONE", f"(?:{form}){_NOT_A_LONGER_NUMBER}{_EXTENSION}", None) for form in _PHONES),
]
# A number may follow a word such as `tel`, but not digits or a decimal point; a code's letters are its own.
_FORMS = [
    (
        label,
        re.compile(
            rf"(?<!\d)(?<!\d\.){'' if label == 'PHONE' else '(?<![a-z])'}(?:{form})(?![a-z0-9])", re.ASCII
        ),
        check,
    )
    for label, form, check in _KINDS
]


def find_patterns(texts: Texts) -> Iterator[Entity]:
    """Each PHONE, EMAIL, URL and ID_NUMBER of the folded `texts`, in order, with offsets into the batch."""
    for offset, text in zip(texts.offsets.tolist(), texts.strings()):
        for stretch in _STRETCH.finditer(text):
            for start, end, label in outermost(_matches(text, *stretch.span())):
                yield Entity(offset + start, offset + end, label)


def add_patterns(texts: Texts, matches: Matches | None) -> Matches:
    """The dictionary's `matches`, if any, after the patterns of `texts` as terms that are always entities.

    The user has the last word: a pattern that lies within an added or a blocked term is left out.
    """
    spans, entries = matches or (np.empty((0, 2), np.int64), [])
    reach = furthest_ends(len(texts.codes), spans[np.array([e.mode != "prefer" for e in entries], bool)])
    found = [entity for entity in find_patterns(texts) if entity.end > reach[entity.start]]
    own = np.array([entity[:2] for entity in found], np.int64).reshape(-1, 2)
    return np.concatenate([own, spans]), [Entry(entity.label, "always") for entity in found] + entries


def _matches(text: str, start: int, end: int) -> Iterator[Entity]:
    for label, form, check in _FORMS:
        # One character further, to see a unit such as 元 after the number.
        for match in form.finditer(text, start, end + 1):
            if check is None or check(_SEPARATORS.sub("", match[0])):
                yield Entity(*match.span(), label)
