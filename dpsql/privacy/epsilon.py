"""Epsilons as exact fractions."""

from decimal import Decimal
from fractions import Fraction

from dpsql.errors import UsageError

Epsilon = float | str | Fraction | Decimal

SMALLEST = Fraction(1, 10**6)
LARGEST = Fraction(10**12)


def parse_epsilon(value: Epsilon, flag: str = "--epsilon", zero_allowed: bool = False) -> Fraction:
    """The number as it was written: 0.1 is exactly one tenth, and "1/3" one third."""
    text = str(value)
    try:
        # Fraction("1e999999999") would take minutes, so a float checks the size first.
        size = float(Fraction(text) if "/" in text else text)
        if zero_allowed and size == 0:
            return Fraction(0)
        if float(SMALLEST) <= size <= LARGEST:
            return Fraction(text)
    except (ValueError, ArithmeticError):
        pass
    raise UsageError(
        f"{flag} must be a positive, finite number from {float(SMALLEST):g} to "
        f"{float(LARGEST):g}, not {text[:40]!r}. 1 is a common choice; smaller is more private."
    )
