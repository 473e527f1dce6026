"""Text from files and their names, made safe to print."""


def printable(text: str) -> str:
    """Line ends and terminal escapes are shown, not obeyed."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
