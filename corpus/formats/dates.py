"""Dates and times as recording programs write them."""

import re
from datetime import datetime

DATE = re.compile(
    r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:[ T,]+(\d{1,2})[:.](\d\d)(?:[:.](\d\d))?\s*(?:([ap])\.? ?m\.?)?)?",
    re.IGNORECASE,
)


def parse_date(text: str) -> datetime | None:
    """The one date that `text` can mean, or None."""
    dates = possible_dates(text)
    return dates.pop() if len(dates) == 1 else None


def possible_dates(text: str) -> set[datetime]:
    """Windows writes a month-first date with slashes and AM or PM, so only such a date can be read in two ways."""
    if not (match := DATE.fullmatch(text.strip())):
        return set()
    first, separator, second, third, hours, minutes, seconds, half = match.groups()
    hour = int(hours or 0) % 12 + 12 * (half.lower() == "p") if half else int(hours or 0)
    year = int(third) + 2000 * (len(third) <= 2)
    orders = [(int(first), int(second), int(third))] if len(first) == 4 else [(year, int(second), int(first))]
    if len(first) < 4 and (int(second) > 12 or (separator == "/" and (half or not hours))):
        orders.append((year, int(first), int(second)))
    dates = set()
    for order in orders:
        try:
            dates.add(datetime(*order, hour, int(minutes or 0), int(seconds or 0)))
        except ValueError:
            continue
    return dates
