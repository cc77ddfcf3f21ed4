"""Which functions a view may call if it uses TRY().

Some functions fail for a whole batch of rows, or only when an argument is the same in all of them.
That refuses a view before the charge, but TRY() would turn it into NULL in other rows. An alias can
carry any call into TRY(), so the list below applies to the whole view.
"""

import re
from collections.abc import Iterator

from dpsql.sources.views.trees import Node, arguments
from dpsql.sources.views.walk import Walk

_OF_ANY_VALUES = re.compile(
    r"[-+*/%^]|//|\*\*|\|\||abs|sign|round|floor|ceil(ing)?|trunc|sqrt|pow(er)?|exp|ln|log(2|10)?"
    r"|a?(sin|cos|tan)|atan2|radians|degrees|is(nan|inf|finite)|least|greatest|lower|upper|length"
    r"|[lr]?trim|concat|left|right|substr(ing)?|split_part|replace|contains|(starts|ends)_with"
    r"|make_(date|time|timestamp)|year|month|day|hour|minute|second|isodow|epoch(_ms)?|to_timestamp"
    r"|to_(days|hours|minutes|seconds)"
)
# These take a pattern or a format after their first argument, and the others a unit before it.
_OF_ONE_VALUE = re.compile(r"!?~~\*?|regexp_\w+|(try_)?strptime|strftime")
_OF_A_UNIT = re.compile(r"date_?(trunc|part|diff)")


def unlisted_beside_try(walk: Walk) -> Iterator[str]:
    if not any(node["type"] == "OPERATOR_TRY" for node in walk.expressions):
        return
    for node in walk.expressions:
        name = node.get("function_name", "").lower()
        # A macro's body is among the expressions too, and a table function is outside any TRY().
        kinds, macros, _ = walk.functions.get((name, False), ([], [], False))
        if kinds and not macros and not _is_listed(name, node):
            yield f"TRY() and {name}(), which may fail for many rows at once (use TRY_CAST or CASE)"


def _is_listed(name: str, call: Node) -> bool:
    is_written = [value["class"] == "CONSTANT" for _, value in arguments(call)]
    if _OF_ANY_VALUES.fullmatch(name):
        return True
    if call["schema"]:  # In `x.f(y)`, the first argument is parsed as a schema.
        return False
    if _OF_A_UNIT.fullmatch(name):
        return all(is_written[:1])
    return bool(_OF_ONE_VALUE.fullmatch(name)) and all(is_written[1:])
