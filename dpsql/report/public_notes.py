"""A release's notes, as the public should read them. They were written for its custodian."""

import re

from dpsql.releases.release import Release

_SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[A-Z`]|--)")
# A sentence that names an option or a command is advice to whoever runs dpsql.
_ADVICE = re.compile(r"(?<![^\s(`])--[a-z]|`dpsql ")
# A series gives a warning that holds only for its latest periods as a note.
_PASSING_WARNING = re.compile(r"In the periods added last, [\d :-]+ up to [\d :-]+, ")
_LEFT_OUT = re.compile(
    r"(?:About|At least) (-?[\d,]+) (.+?) \(a noisy count, give or take ([\d,]+)\) ([^.]+)\."
)
_ONE_OF_MANY = re.compile(r"(?<![\d,.])\b1 (row|event|cell|group|value|record)s\b")


def public_notes(release: Release) -> list[str]:
    """Keep what the notes say about the figures, and drop what they ask the custodian to do."""
    lines = []
    for note in release.about["notes"].splitlines():
        sentences = _SENTENCE_END.split(_LEFT_OUT.sub(_left_out, note))
        if note in release.warnings or _PASSING_WARNING.match(note):
            sentences = sentences[:1]  # The finding comes first, and the advice after it.
        if kept := " ".join(each for each in sentences if not _ADVICE.search(each)):
            lines.append(_ONE_OF_MANY.sub(r"1 \1", kept))
    return lines


def _left_out(found: re.Match[str]) -> str:
    """Give no figure for a count that cannot be told from 0, or from 1 where noise is slight."""
    count, things, margin, fate = found.groups()
    if int(count.replace(",", "")) > max(int(margin.replace(",", "")), 1):
        return found[0]
    return f"The count of {things} that {fate} is too small to tell from the noise."
