"""Labels and split names as people type them."""

import re
import unicodedata

from topolens.errors import InvalidInputError

MAX_LABEL_LENGTH = 200

_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
_SPLIT = re.compile(
    r"(?:(?P<train>train|training)|(?P<val>val|valid|validation)|(?P<test>test|testing))"
    r"(?:[ _-]?(?:set|data|images))?"
)


def clean_label(text: str) -> str | None:
    """The label in composed Unicode without stray or repeated spaces; None when it is blank."""
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InvalidInputError(f"the label {text[:40]!r} holds a control character")
    label = " ".join(text.split())
    if len(label) > MAX_LABEL_LENGTH:
        raise InvalidInputError(
            f"the label {label[:40]!r}... is longer than {MAX_LABEL_LENGTH} characters"
        )
    return label or None


def label_key(label: str) -> str:
    """What labels have in common when they differ only by case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFD", label).casefold()
    return " ".join(unicodedata.normalize("NFC", folded).split())


def split_named(text: str) -> str | None:
    """The split (train, val or test) that a name such as `Training` or `test_set` stands for."""
    match = _SPLIT.fullmatch(text.strip().lower())
    return match.lastgroup if match else None
