"""Text as word processors, web pages and old editors leave it."""

import re
import unicodedata

_SPACES = "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"
_UNSEEN = "\xad\u200b\u200e\u200f\u2060\ufeff\x1a"  # The last ends a DOS file.
STAND_INS = dict.fromkeys(_SPACES, " ") | dict.fromkeys(_UNSEEN, "") | {"\N{MINUS SIGN}": "-"}
ONE_OR_TWO = "could be one number or two. Write a decimal point, or a space after the comma."
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_PUNCTUATION = re.compile("[\xb4\xd7\u2010-\u2027\uff01-\uff5e]")


def plain(text: str) -> str:
    """With ordinary spaces, minus signs and line ends, and without the marks that cannot be seen."""
    if text.isascii() and text.isprintable():
        return text
    for odd, usual in STAND_INS.items():
        text = text.replace(odd, usual)
    # Sensors & Software ends its lines with two carriage returns.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def likely_slip(text: str) -> str:
    """The remedy for what a locale or a word processor may have done to `text`, or nothing."""
    if odd := _PUNCTUATION.search(text):
        return f"Retype the {unicodedata.name(odd[0]).lower()} ({odd[0]}) as its plain keyboard character."
    if re.search(r"\d ?;", text):
        return "Remove the semicolon, and write decimal points."
    return (
        "Write a decimal point, not a comma, and no thousands separator." if re.search(r"\d,\d", text) else ""
    )


def with_decimal_point(number: str) -> str:
    """`0,25` as `0.25`. In `1,250` the comma may mark thousands, so that is left as it is."""
    return number if _THOUSANDS.fullmatch(number) or "." in number else number.replace(",", ".", 1)


def folded(name: str) -> str:
    """The same for names that differ only in letter case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()
