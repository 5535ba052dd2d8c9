"""Counting and cutting words. Every command imports this, so it imports little itself."""


def counted(number: int, noun: str) -> str:
    """`1 run`, `2 entries`, `1,200 days`."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") and noun[-2] not in "aeiou" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def fit(text: str, limit: int) -> str:
    """Shortened between words, or cut inside the first when that alone is too long."""
    from indexers.markdown import shorten

    return shorten(text, limit) or text[:limit]
