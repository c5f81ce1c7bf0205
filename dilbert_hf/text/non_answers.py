"""What people write in a field that they must fill, when they have nothing to say."""

import re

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
_NON_ANSWER = re.compile(
    rf"""
    \W* (?: (?: absolutely | really | honestly | i | have | had | there\W?s? | is | are | was
              | were ) \s+ )*
    (?: (?: nothing | none | n\W?a
          | (?: no | not\ (?:m?any|much) | (?:do|did|have|can)\ ?(?:n?\W?t|not)\ (?:really\ )?
                (?:have|see|seen|find|think\ of)\ any )
            \ (?:(?:further|other|such|real|major|specific|any)\ )? {_FAULT}
          | can\ ?(?:\W?t|not)\ think\ of\ any(?:thing)? )
        (?: \W+ (?: {_PADDING} | right\ now | {_FAULT} ) \b )*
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
