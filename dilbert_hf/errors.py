"""The one exception that means "the input is at fault, not the program"."""


class DilbertError(ValueError):
    """A problem that the user can mend. The message names the place and the cause."""


class SettingError(DilbertError):
    """A recipe's setting has no such name or takes no such value."""


class CannotSave(DilbertError):  # noqa: N818
    def __init__(self, folder: object, error: Exception) -> None:
        reason = str(error).partition("\n")[0]
        super().__init__(
            f"{folder}: cannot save ({reason}); if the disk is full, make room and run this again"
        )


def missing_extra(extra: str, purpose: str) -> DilbertError:
    return DilbertError(f"{purpose} needs the {extra!r} extra: pip install '.[{extra}]' in a clone")
