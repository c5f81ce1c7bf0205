"""Words in a review that are not the reviewer's, as far as one text can show them."""

import re
from collections.abc import Iterator

from dilbert_hf.text import Span

_FIRM = "(?:owner|developer|manage(?:ment|r)|business|company|seller|hotel|host|property|store)"
_START = r"(?:^|(?<=[.!?>])|(?<=\s\s))[ \t]*+"  # of a line or a sentence
_BOX = "☐□▢⬜🔲◻"
_BORROWED = re.compile(
    rf"""(?P<reply> (?: (?-i:Response\ from\ the\ owner:) | ^ [ \t]* (?:
        (?:response|reply)\ from\ (?: [^\r\n:.,]{{1,50}}: | (?-i:[A-Z]) [^\r\n]{{1,80}}\w \r?\n )
      | (?<=\n) Dear\ (?:valued\ )?(?:guest|customer)\b ) | {_START} [\[(*]* (?:
        (?:response|reply)\ from\ (?:the\ )?{_FIRM} \b (?=\ ?(?:[:(\r\n]|\d|an?\ \w+\ ago))
      | {_FIRM} (?:['’]s)? \ (?:response|reply|replied) \ ? (?:[:(\]]|-\ |\r?$)
      | (?:respuesta\ del|resposta\ do|réponse\ du|risposta\ del)\ propr?i[eé]t\w+
      | antwort\ (?:vom|des)\ inhaber
      | On\ [^\r\n]{{0,80}}\d[^\r\n]{{0,120}}\ wrote: (?!\s*>) | -{{2,}}\ ?Original\ Message
      | From:\ [^\r\n]+\r?\n(?:Sent|Date|To): ) ) (?s:.*) )
    | (?P<quote> ^ (?: On\ [^\r\n]{{1,200}}\ wrote:\s* )? (?:>|&gt;)+ (?![.\d<:]) .*
      | \[quote[^\]]*\] (?s:.{{0,5000}}?) \[/quote\] )
    | (?P<box> [{_BOX}] [^\r\n☑☒✅✔✓{_BOX}]* | ^ [-*\ ]* \[\ \] .* )
    | (?P<translation> \(Translated\ by\ Google\) (?!(?s:.*)\(Original\)) (?<=(?s:.){{23}}) (?s:.*)
      | \(Translated\ by\ Google\) | \(Original\) (?=\s*[\r\n]|\ ) (?s:.*) )
    | (?P<site> {_START} (?:read|show|see)\ (?:more|less) \W*$ | (?-i:READ\ MORE) \s*$
      | (?:…|\.\.\.)\ ?More \s*$ | ^ Sent\ from\ my\ .{{1,30}}$
      | \A (?:One|Two|Three|Four|Five)\ Stars?$ | The\ media\ could\ not\ be\ loaded\. )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# Ten times faster, and rules out most texts.
_SIGNS = re.compile(
    rf"[>\[{_BOX}]|&gt;|respo|respu|répo|risp|repl[iy]|antw|dear|wrote:|original(?:\)| mess)|transl"
    r"|from(?::| my)|more\W*(?m:$)|less\W*(?m:$)|stars?(?m:$)|media could"
)


def borrowed_spans(text: str) -> Iterator[tuple[Span, str]]:
    """Each with its kind: a reply, a quote, an unticked box, a translation, or a site's words."""
    if _SIGNS.search(text.lower()):
        is_quoted_whole = all(line.startswith(">") for line in text.split("\n") if line.strip())
        for match in _BORROWED.finditer(text):
            kind = match.lastgroup or ""
            is_stray = kind == "translation" and "(Translated by" not in text
            if not (is_stray or (kind == "quote" and is_quoted_whole)):
                yield match.span(), kind


def blanked(text: str, spans: list[Span]) -> str:
    """Spaces take their place, so that all offsets hold."""
    letters = list(text) if spans else []
    for start, end in spans:
        letters[start:end] = re.sub(r"\S", " ", text[start:end])
    return "".join(letters) or text
