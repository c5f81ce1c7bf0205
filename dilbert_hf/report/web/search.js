// Finds words in the reviews, whatever their case and accents.

const ACCENTS = "\\u0300-\\u036f\\u0591-\\u05c7\\u0640\\u064b-\\u065f\\u0670";
const ACCENT = new RegExp(`[${ACCENTS}]`, "gu");
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
// Arabic and Hebrew join "the" and "and" to the front of a word.
const PREFIXED = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;
const LETTER = "[\\p{L}\\p{N}]";
const GAP = /[\s\-‐‑]+/g;
const PLAIN = { "’": "'", ł: "l", Ł: "l", ø: "o", Ø: "o", đ: "d", Đ: "d", ı: "i", ς: "σ" };
const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });

/** In lower case and without accents, but of the same length, so that offsets still hold. */
function folded(text) {
  return text.replace(/[\u00c0-\u06ff\u1e00-\u1fff’Σ]/g, (letter) => {
    const plain = letter.toLowerCase();
    return PLAIN[plain] ?? plain.normalize("NFD")[0];
  }).toLowerCase();
}

const squashed = (text) => folded(text).replace(ACCENT, "").replace(GAP, "");

function patternOf(phrase, isWhole) {
  const words = folded(phrase).replace(ACCENT, "").split(GAP).filter(Boolean);
  const letters = (word) => [...word].map((letter) => `${letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&")}[${ACCENTS}]*`);
  const body = words.map((word) => letters(word).join("")).join("[\\s\\-‐‑]*");
  if (!body || UNSPACED.test(phrase)) return body;
  const before = PREFIXED.test(phrase) && !isWhole ? "" : `(?<!${LETTER})`;
  return before + body + (isWhole ? `(?!${LETTER})` : `${LETTER}*`);
}

/** Commas part alternatives. Each matches the start of a word, or in quote marks a whole word. */
function parseSearch(query) {
  const phrases = query.split(",").map((part) => part.trim());
  const unquoted = phrases.filter((phrase) => !/^["“]/.test(phrase) && squashed(phrase));
  const loose = new Set(unquoted.map(squashed));
  const numbersOf = (lists) => lists.flatMap((list, at) => (list.some((name) => loose.has(squashed(name))) ? [at + 1] : []));
  const terms = numbersOf(data.about.term.variants);
  const patterns = [
    ...phrases.map((phrase) => patternOf(phrase.replace(/^["“]|["”]$/g, ""), !unquoted.includes(phrase))),
    ...terms.flatMap((term) => data.about.term.variants[term - 1]).map((spelling) => patternOf(spelling, true)),
  ];
  return {
    pattern: new RegExp(patterns.filter(Boolean).join("|") || "(?!)", "gu"),
    categories: numbersOf(data.about.category.names.map((name) => [name])),
    terms,
  };
}

function hitsIn(held, pattern) {
  held.folded ??= folded(held.text);
  return [...held.folded.matchAll(pattern)].map((hit) => [hit.index, hit.index + hit[0].length]);
}

/** A function from an offset to the start and end of its sentence. */
function sentencesOf(text) {
  const sentences = segmenter.segment(text.replace(/\n(?=\p{Ll})/gu, " ")); // such a line was only wrapped
  return (offset) => {
    const { index, segment } = sentences.containing(offset) ?? { index: 0, segment: "" };
    return [index, index + segment.length];
  };
}

let lastSearch = null;

/** The rows that a hit belongs to: those whose term or opinion it is, or else those of its sentence. */
function rowsAround(held, hits) {
  const rows = rowsOf(held);
  const found = [];
  let sentenceAt = null;
  let sentence = [0, 0];
  for (const [from, to] of hits) {
    const own = rows.filter((row) => {
      const [start, end, opinionStart, opinionEnd] = spansOf(held, row);
      return (start < to && from < end) || (opinionStart < to && from < opinionEnd);
    });
    found.push(...own);
    if (own.length || from < sentence[1]) continue;
    sentence = (sentenceAt ??= sentencesOf(held.text))(from);
    found.push(...rows.filter((row) => sentence[0] <= placeOf(held, row) && placeOf(held, row) < sentence[1]));
  }
  return found;
}

/** The reviews that hold the words, and the rows that they belong to or whose category they name. */
function search(query) {
  if (lastSearch?.query === query) return lastSearch;
  const found = { query, ...parseSearch(query), reviews: new Uint8Array(data.counted), rows: new Uint8Array(data.kind.length) };
  for (const held of data.held.filter(({ isSampled }) => isSampled)) {
    for (let row = data.first[held.review]; row < data.first[held.review + 1]; row++) {
      found.rows[row] = found.categories.includes(data.category[data.kind[row]]);
    }
    const hits = hitsIn(held, found.pattern);
    found.reviews[held.review] = hits.length > 0;
    if (hits.length) for (const row of rowsAround(held, hits)) found.rows[row] = 1;
  }
  return (lastSearch = found);
}
