"""Detects columns that identify a person or a device, which must not enter a vocabulary."""

import ipaddress
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..column_names import name_words

_PERSON = (
    "customer|client|patient|employee|student|member|user|person|contact|owner|author|passenger"
    "|driver|buyer|seller|sender|recipient|holder|cardholder|guest|applicant|doctor|manager|agent"
)
_WORD = r"[^\W\d_][^\W\d_'\u2019.-]*(?:['\u2019.-]+[^\W\d_]+)*\.?"
_NETWORKS = "linkedin|facebook|twitter|x|instagram|tiktok|github|t"


def _like(pattern: str) -> Callable[[str], object]:
    return lambda cell: re.fullmatch(pattern, cell, re.IGNORECASE)


def _is_ip_address(cell: str) -> bool:
    """Whether the cell is an IP address, with or without a port or a prefix length."""
    host = re.sub(r"(?<=\.)(\d+):\d+$|/\d+$", r"\1", cell)
    try:
        return ipaddress.ip_address(host) is not None
    except ValueError:
        return False


def _is_card_number(cell: str) -> bool:
    """Whether the cell has a card number's form, and passes Luhn's check."""
    if not re.fullmatch(r"[2-6]\d{3}([ -]?\d){11,12}", cell):
        return False
    digits = [int(digit) for digit in reversed(cell) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0


def _is_full_name(cell: str) -> bool:
    words = cell.replace(",", " ").split()
    is_capitalised = 1 < len(words) < 6 and words[0][0].isupper() and words[-1][0].isupper()
    return is_capitalised and all(re.fullmatch(_WORD, word) for word in words)


@dataclass(frozen=True)
class Detector:
    """One kind of personal data, and how to recognise a column of it."""

    what: str
    matches: Callable[[str], object]
    """Whether one cell has the right shape."""
    name: str = ""
    """What the column's name must hold too, where the shape alone proves nothing."""
    share: float = 0.5
    """More than this share of the different values must fit."""
    min_values: int = 1


_E_MAIL = r"(mailto:|[^<>@]*<)?[^\s@<]+@[^\s@,;|]+\.[a-z]{2,}>?"
_LONG_NUMBER = _like(r"(?=(\D*\d){7})[+(]*\w[\w ()./*x-]{5,30}(?<!\.\d)(?<!\.\d\d)|\d{7,}\.0")
DETECTORS = (
    Detector("e-mail addresses", _like(rf"{_E_MAIL}([,;| ]+{_E_MAIL}){{0,20}}[,;]?"), share=0.2),
    Detector("IP addresses", _is_ip_address, r"^(?!.*(version|build|release|firmware|\bver\b))"),
    Detector("MAC addresses", _like(r"([\da-f]{2}[:-]){5}[\da-f]{2}")),
    Detector("UUIDs", _like(r"\{?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\}?")),
    Detector("card numbers", _is_card_number, share=0.9, min_values=4),
    Detector("card numbers", _like(r"\d{4}([ -])\d{4}\1\d{4}\1\d{4}|\d*[*x][*x -]{5,}\d{4}")),
    Detector("bank account numbers", _like(r"[a-z]{2}\d\d ?[a-z\d]{4}( ?\d){7}( ?[a-z\d]){0,19}")),
    Detector("social security numbers", _like(r"\d{3}-\d\d-\d{4}")),
    Detector(
        "phone numbers",
        _like(
            r"\+(?!\d+\.\d+$)[1-9]([ ().-]{0,2}\d){9,14}|\(\d{2,5}\) ?\d{3,5}[ -]?\d{3,4}"
            r"|(1-)?\d{3}([-. ])\d{3}\3\d{4}|0\d([ .]\d\d){4}|0\d{2,4}[ /-]\d{3,4}[ -]?\d{3,4}"
        ),
        share=0.8,
    ),
    Detector(
        "phone numbers", _LONG_NUMBER, r"(phone|\btel|mobile|\bfax|msisdn)( ?(number|no|nr))?$"
    ),
    Detector(
        "numbers of accounts or documents",
        _LONG_NUMBER,
        r"\b(ssn|iban|imei|passport|credit card)$"
        r"|\b(card|cc|account|passport|licen[cs]e|security|insurance) (number|num|no|nr)$",
    ),
    Detector(
        "addresses of profiles",
        _like(
            rf"(https?://)?(\w+\.)?({_NETWORKS})\.(com|me)/(in/)?@?[\w.%-]+/?"
            r"|https?://\S+/((users?|u|profiles?|people|members?)/|[@~])[\w.%-]+/?"
        ),
    ),
    Detector("addresses of profiles", _like(r"(https?://|www\.|@)\S+"), r"profile|homepage|handle"),
    Detector(
        "street addresses",
        _like(r"(?=.*\d)(?=.*[^\W\d]{3}).*\s.*"),
        r"(address|\baddr|\bstreet)( line)?$",
    ),
    Detector(
        "people's names",
        _like(rf"{_WORD}(,? {_WORD}){{0,4}}"),
        rf"^(.* )?((full|first|last|given|family|maiden|{_PERSON}) ?name|surname)$",
    ),
    Detector(
        "people's names", _like(r"\S*[^\W\d]\S*"), r"^(user ?name|screen ?name)$", min_values=3
    ),
    Detector("people's names", _is_full_name, r"^name$", share=0.9),
    Detector("people's names", _is_full_name, rf"^({_PERSON})$", share=0.9, min_values=10),
)


def personal_values(name: str, values: Sequence[str], is_measurement: bool) -> str | None:
    """What the column holds, such as "phone numbers", or None if it names nobody.

    `values` are some of its different cells. `is_measurement` says that it holds dates, or numbers
    with fractions.
    """
    words = " ".join(name_words(name))
    short = [value for value in values if 1 < len(value) < 200]
    for detector in () if is_measurement else DETECTORS:
        if len(short) >= detector.min_values and re.search(detector.name, words):
            matching = sum(bool(detector.matches(value)) for value in short)
            if matching > detector.share * len(values):
                return detector.what
    return None
