"""What people write in a field that they must fill, when they have nothing to say."""

import re

from dilbert_hf.text import Span

_FAULT = r"""(?: cons? | pros? | negatives? | positives? | down\ ?sides? | complain[ts]+
    | drawbacks? | comments? | opinion | remarks? | suggestions? | idea | dislikes? )"""
# Words that may follow "nothing" or "no cons" and add no statement.
_PADDING = "|".join(
    """a about according add all any anything applicable are as at bad be came can come comes
    company complain could current currently dislike else far find for found have here honestly i
    improve in is job major me mention mind moment much my n/a none note nothing now of on
    particular point points really recall remember report say share so specific specifically
    such that the there think this time to with working yet""".split()  # noqa: SIM905
)
_LEAD_IN = r"(?:(?:and|absolutely|really|honestly|i|have|had|there\W?s?|is|are|was|were) \s+)*"
_NO = r"""(?: no | not\ (?:m?any|much) | (?:do|did|have|can)\ ?(?:n?\W?t|not)\ (?:really\ )?
    (?:have|see|seen|find|think\ of)\ any ) \ (?:(?:further|other|such|real|major|specific|any)\ )?
"""
_PADDED = rf"(?: \W{{1,3}} (?: {_PADDING} | right\ now | {_FAULT} ) \b )*"
_DENIAL = re.compile(
    rf"""\b {_LEAD_IN} {_NO} (?: cons?|pros|negatives?|positives|down\ ?sides?|complaints ) \b
    {_PADDED} | \A \W* (?:none\b(?!\ of) | nothing(?=\ (?:to\ (?:compl|say)|that\ i|as\ )) )
    {_PADDED}""",
    re.IGNORECASE | re.VERBOSE,
)
_FRAGMENT = re.compile(r"(?:[^\s.,;!?]| (?! ))+")  # two spaces stand where an export lost a stop
_NON_ANSWER = re.compile(
    rf"""
    \W* {_LEAD_IN}
    (?: (?: nothing | none | n\W?a | {_NO} {_FAULT} | can\ ?(?:\W?t|not)\ think\ of\ any(?:thing)? )
        {_PADDED}
      | pros\ and\ cons
      | nil | nope | null | not\ (?:applicable|sure) | don\W?t\ know | idk
      | (?:see|as|same\ as)\ (?:the\ )?(?:title|above|below|subject)
      | \[(?:deleted|removed)\] | (?:the\ )?(?:user|guest)\ didn\W?t\ (?:write|leave)\ a\ \w+ .*
      | no\ (?:review|text)(?:\ text)? | no\ comments\ available\ for\ this\ review
      | nada | ninguno | sin\ comentarios | sem\ comentários | rien (?:\ à\ (?:dire|signaler))?
      | r\W?a\W?s | nichts | kein\ kommentar | keine\ angabe | niente | nulla | niets | ничего
    ) \W*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST = 80


def is_non_answer(text: str) -> bool:
    """The whole text must be one: "Nothing works" is a complaint."""
    return len(text := text.strip()) <= _LONGEST and bool(_NON_ANSWER.fullmatch(text))


def non_answers_in(answer: str) -> list[Span]:
    """Of an answer to "cons" or the like, which may go on: "No cons so far, a great team"."""
    empty = [x.span() for x in _FRAGMENT.finditer(answer) if is_non_answer(x[0])]
    return empty + [x.span() for x in _DENIAL.finditer(answer)]
