"""Whether a number is a valid one of its kind. Numbers come in small letters, without separators."""

from collections.abc import Iterable

_TAIWAN_LETTERS = "abcdefghjklmnpqrstuvxywzio"  # They stand for 10 to 35, in this order.
_CREDIT_CODE_CHARACTERS = "0123456789abcdefghjklmnpqrtuwxy"


def _weighted_sum(values: Iterable[int], weights: Iterable[int]) -> int:
    return sum(value * weight for value, weight in zip(values, weights, strict=True))


def is_mainland_id(number: str) -> bool:
    """A resident identity card's 18 characters: ISO 7064, MOD 11-2."""
    values = (10 if character == "x" else int(character) for character in number)
    return _weighted_sum(values, (2**power for power in range(17, -1, -1))) % 11 == 1


def is_taiwan_id(number: str) -> bool:
    """A national identity card's or resident certificate's letter and nine digits."""
    values = [*divmod(10 + _TAIWAN_LETTERS.index(number[0]), 10), *map(int, number[1:])]
    return _weighted_sum(values, (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1)) % 10 == 0


def is_hong_kong_id(number: str) -> bool:
    """One or two letters, six digits and the check character. A missing first letter counts as 36."""
    values = [36, *(int(character, 36) for character in number)][-9:]
    return _weighted_sum(values, range(9, 0, -1)) % 11 == 0


def is_bank_card(number: str) -> bool:
    """Luhn's check."""
    return (
        sum(sum(divmod(int(digit) * (1 + n % 2), 10)) for n, digit in enumerate(reversed(number))) % 10 == 0
    )


def is_credit_code(number: str) -> bool:
    """An organisation's unified social credit code, of 18 characters."""
    weights = [*(3**power for power in range(17)), 1]
    return _weighted_sum(map(_CREDIT_CODE_CHARACTERS.index, number), weights) % 31 == 0
