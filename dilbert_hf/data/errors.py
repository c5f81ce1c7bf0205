"""Why an input cannot be read. Callers tell the cases apart by type, never by wording."""

from collections.abc import Iterable

from dilbert_hf.errors import DilbertError


class ReadError(DilbertError):
    """The parts of the message are kept apart, since each is known at another level.

    `option` is the reading flag that would help, and `choices` are its possible values.
    """

    def __init__(
        self,
        cause: str,
        place: str | None = None,
        *,
        file: str | None = None,
        option: str | None = None,
        choices: Iterable[str] = (),
    ) -> None:
        super().__init__(cause)
        self.cause, self.place, self.file = cause, place, file
        self.option, self.choices = option, list(choices)
        self.flag_prefix = ""

    @property
    def problem(self) -> str:
        """The message without the advice, for a command that has no reading flags."""
        where = ", ".join(filter(None, [self.file, self.place]))
        return f"{where}: {self.cause}" if where else self.cause

    def __str__(self) -> str:
        flag = f"--{self.flag_prefix}{self.option}"
        if self.option and self.choices:
            return f"{self.problem}; give {flag}, one of {listed(self.choices)}"
        return f"{self.problem}; see {flag}" if self.option else self.problem


class BadRecord(ReadError):  # noqa: N818
    """One record cannot be read, though the next may be."""


class BadColumns(BadRecord):
    """The columns do not say what to read. In a table, that is true of every row."""


class NoSuchColumn(BadColumns):
    """A column that was asked for by name is not there."""


class NoTextColumn(BadColumns):
    """No column is the text, or several could be."""


class NoLabels(BadColumns):
    """Labels were required of an input that has none."""


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:30] + ["..."] * (len(shown) > 30))
