"""The one exception that means "the input is at fault, not the program"."""


class DilbertError(ValueError):
    """A problem that the user can mend. The message names the place and the cause."""


def missing_extra(extra: str, purpose: str) -> DilbertError:
    return DilbertError(f"{purpose} needs the {extra!r} extra: pip install '.[{extra}]' in a clone")
