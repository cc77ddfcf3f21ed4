"""What a format says of a time, and which formats could read values of a given shape."""

import re

from dpsql.sources.times import NAMED_FORMATS

PARTS = ("year", "month", "day", "hour")
# These strptime directives give each part. A 12-hour time and a week need a second one.
_DIRECTIVES = {"year": "YyGcx", "month": "mbBhjcx", "day": "djcx", "hour": "HcXT", "minute": "McXT"}
# These map a value's shape to its formats. Of two, the first has the month before the day.
_NUMBERS = {
    r"-?9{9,10}(\.9+)?": ["unix"],
    r"-?9{12,13}(\.9+)?": ["unix-ms"],
    r"9{5}(\.9+)?": ["excel"],
    r"9{8}": ["%Y%m%d"],
    r"9{14}": ["%Y%m%d%H%M%S"],
    r"9999[-/]99?[-/]99?([x ]99?:[9:.,]+ ?(x|xxx|[-+][9:]+)?)?": ["iso"],
}
_DATES = {
    r"9999([-/.])99?\1(?:99?)": [r"%Y\1%m\1%d"],
    r"99?([-/.])99?\1(?:9999)": [r"%m\1%d\1%Y", r"%d\1%m\1%Y"],
    r"99?([-/.])99?\1(?:99)": [r"%m\1%d\1%y", r"%d\1%m\1%y"],
    r"99?([-/ ])xxx\1(?:9999)": [r"%d\1%b\1%Y"],
    r"99?([-/ ])xxx\1(?:99)": [r"%d\1%b\1%y"],
    "": [""],
}
_TIME_OF_DAY = re.compile(
    r"(?P<gap>^|,? )99?:99(?P<seconds>:99)?(?P<fraction>\.9+)?(?P<half> ?xx)?"
    r"(?P<offset> ?[-+]99(:?99)?)?$"
)


def directives(format: str) -> set[str]:
    return set(re.findall(r"%-?(.)", format))


def parts_given(format: str) -> set[str]:
    """Return the parts of a time that a format reads. strptime would invent the others."""
    if format in NAMED_FORMATS:
        return set(_DIRECTIVES)
    used = directives(format)
    parts = {part for part, letters in _DIRECTIVES.items() if used & set(letters)}
    if used >= {"I", "p"}:
        parts.add("hour")
    if used & set("UVW") and used & set("aAuw"):
        parts |= {"month", "day"}
    return parts


def formats_for(shape: str) -> list[str]:
    """Return the formats that could read a shape such as 9/99/9999 99:99, month-first first."""
    for pattern, formats in _NUMBERS.items():
        if re.fullmatch(pattern, shape):
            return formats
    time = ""
    if found := _TIME_OF_DAY.search(shape):
        shape, part = shape[: found.start()], found.groupdict("")
        time = "".join(
            (
                part["gap"],
                "%I:%M" if part["half"] else "%H:%M",
                part["seconds"] and ":%S",
                part["fraction"] and ".%f",
                part["half"].replace("xx", "%p"),
                re.sub(r"\S+", "%z", part["offset"]),
            )
        )
    for pattern, dates in _DATES.items():
        if date := re.fullmatch(pattern, shape):
            return [date.expand(each) + time for each in dates]
    return []
