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
  if (/\d$/.test(phrase)) return `${before}(?<!\\d[.,])${body}(?!,?\\d)`; // 100 is not the start of 1000
  return before + body + (isWhole ? `(?!${LETTER})` : `${LETTER}*`);
}

/**
 * Commas part alternatives, except within a number or quote marks. An alternative needs all its words.
 * A word matches the start of a word, and what stands in quote marks matches only as a whole.
 */
function parseSearch(query) {
  const phrases = (query.match(/(?:["“][^"”]*["”]?|\d,(?=\d{3}(?!\d))|[^,])+/g) ?? []).map((part) => part.trim()).filter(squashed);
  const alternatives = phrases.map((phrase) => (phrase.match(/["“][^"”]*["”]?|[^\s"“]+/g) ?? [])
    .map((part) => ({ words: part.replace(/["“”]/g, "").trim(), isWhole: /^["“]|\d$/.test(part) })).filter(({ words }) => squashed(words)));
  const loose = new Set(phrases.map(squashed));
  const numbersOf = (lists) => lists.flatMap((list, at) => (list.some((name) => loose.has(squashed(name))) ? [at + 1] : []));
  const terms = numbersOf(data.about.term.variants);
  const spellings = terms.flatMap((term) => data.about.term.variants[term - 1]).map((words) => [{ words, isWhole: true }]);
  const patterns = [...alternatives, ...spellings].filter((parts) => parts.length)
    .map((parts) => parts.map(({ words, isWhole }) => new RegExp(patternOf(words, isWhole) || "(?!)", "gu")));
  return { alternatives, patterns, terms, categories: numbersOf(data.about.category.names.map((name) => [name])) };
}

/** The places of the words of each alternative that the review has in full, in order. */
function hitsIn(held, patterns) {
  held.folded ??= folded(held.text);
  return patterns.filter((parts) => parts.every((part) => held.folded.search(part) >= 0)).flat()
    .flatMap((part) => [...held.folded.matchAll(part)].map((hit) => [hit.index, hit.index + hit[0].length]))
    .sort((a, b) => a[0] - b[0]);
}

/** What was looked for and, since "app" also finds "approved", what was found. */
function ruleOf({ alternatives, forms, categories }) {
  const partOf = ({ words, isWhole }) => (isWhole ? `exactly ${isolated(words)}` : `a word that starts with ${isolated(words)}`);
  const rule = alternatives.map((parts) => parts.map(partOf).join(" and ")).join(", or ");
  const commonest = [...forms].sort((a, b) => b[1] - a[1]).slice(0, 5).map(([form, count]) => `${form} (${number(count)})`);
  const isLoose = alternatives.flat().some(({ isWhole }) => !isWhole) && forms.size > 1;
  return `Looked for ${rule || "nothing"}${categories.length ? ", and for the category of that name" : ""}.`
    + (isLoose ? ` Found ${commonest.join(", ")}. Quote marks ask for a whole word or a phrase.` : "");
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
  const found = { query, ...parseSearch(query), forms: new Map(), reviews: new Uint8Array(data.counted), rows: new Uint8Array(data.kind.length) };
  for (const held of data.held.filter(({ isSampled }) => isSampled)) {
    for (let row = data.first[held.review]; row < data.first[held.review + 1]; row++) {
      found.rows[row] = found.categories.includes(data.category[data.kind[row]]);
    }
    const hits = hitsIn(held, found.patterns);
    for (const form of new Set(hits.map((hit) => held.folded.slice(...hit)))) found.forms.set(form, (found.forms.get(form) ?? 0) + 1);
    found.reviews[held.review] = hits.length > 0;
    if (hits.length) for (const row of rowsAround(held, hits)) found.rows[row] = 1;
  }
  return (lastSearch = found);
}
