"""What people write in a field that they must fill, when they have nothing to say."""

import re

_NON_ANSWER = re.compile(
    r"""
    \W* (?: (?: absolutely | really | honestly | i\ have | there\ (?:is|are|was|were) ) \s )?
    (?: nothing (?:\ (?:at\ all | really | much | else | in\ particular | comes\ to\ mind
                      | to\ (?:add|say|report|mention) | (?:that\ )?i\ can\ think\ of ))?
      | no\ (?:further\ |other\ )?
        (?: comments? | negatives? | positives? | pros | cons | opinion
          | remarks? | suggestions? | idea )
      | none (?:\ (?:really | at\ all | so\ far | (?:that\ )?i\ can\ think\ of ))?
      | nil | nope | null | n\W?a | not\ (?:applicable|sure) | (?:i\ )?don\W?t\ know | idk
      | (?:i\ )?can(?:\W?t|not)\ think\ of\ any(?:thing)?
      | nada | ninguno | sin\ comentarios | sem\ comentários | rien (?:\ à\ (?:dire|signaler))?
      | r\W?a\W?s | nichts | kein\ kommentar | keine\ angabe | niente | nulla | niets | ничего
    ) \W*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST = 60


def is_non_answer(text: str) -> bool:
    """The whole text must be one: "Nothing works" is a complaint."""
    return len(text) <= _LONGEST and bool(_NON_ANSWER.fullmatch(text))
