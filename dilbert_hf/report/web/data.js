// Unpacks what packing.py packed. Names are numbered from 1, and 0 stands for none.

const SENTIMENT = { positive: 1, negative: 2, neutral: 3 };
const data = JSON.parse(document.getElementById("data").textContent);

function inflated(packed) {
  const characters = atob(packed);
  const bytes = new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackedNumbers(packed) {
  const bytes = new Uint8Array(await inflated(packed).arrayBuffer());
  const n = bytes.length / 4;
  return new Int32Array(n).map((_, at) =>
    bytes[at] | (bytes[n + at] << 8) | (bytes[2 * n + at] << 16) | (bytes[3 * n + at] << 24));
}

async function unpackedReviews(batches, isSampled) {
  const lists = await Promise.all(batches.map((batch) => inflated(batch).json()));
  return lists.flat().map(([review, id, text, spans]) => ({ review, id, text, spans, isSampled }));
}

/**
 * Adds to `data`:
 *   for each review: first (its first row), group, day (since 1970), rating (numbered) and stars;
 *   for each row: kind;
 *   for each kind: category, term, reason and sentiment;
 *   held: the reviews whose text is here, in random order.
 */
async function loadData() {
  data.about = await inflated(data.about).json();
  for (const [name, packed] of Object.entries(data.numbers)) data[name] = await unpackedNumbers(packed);
  data.first = new Int32Array(data.counted + 1);
  data.rows.forEach((count, review) => { data.first[review + 1] = data.first[review] + count; });
  data.held = [...await unpackedReviews(data.sample, true), ...await unpackedReviews(data.extra, false)];
  data.isSampled = new Uint8Array(data.counted);
  for (const { review, isSampled } of data.held) data.isSampled[review] = isSampled;
  data.hasSentiment = data.sentiment.some(Boolean);
  data.hasCategories = data.about.category.names.some((name) => name !== "(none)");
  data.hasText = data.held.length > 0;
  data.stars = data.rating && Float64Array.from(data.rating, (number) => data.about.ratings[number - 1] ?? NaN);
  data.pairs = { reason: pairedWithCategory(data.reason), term: pairedWithCategory(data.term) };
}

/** Numbers each pair of a category and a name that occurs, so that pairs can be counted. */
function pairedWithCategory(names) {
  const numbers = new Map();
  const list = [];
  const ofKind = names.map((name, kind) => {
    const category = data.category[kind];
    const key = `${category} ${name}`;
    if (!numbers.has(key)) numbers.set(key, list.push({ category, name }) - 1);
    return numbers.get(key);
  });
  return { list, ofKind };
}

const nameOf = (level, number) => data.about[level].names[number - 1];
const isVague = (category) => data.vague.includes(category);
const sentimentOf = (row) => Object.keys(SENTIMENT)[data.sentiment[data.kind[row]] - 1] ?? "";
const rowsOf = ({ review }) => Array.from({ length: data.rows[review] }, (_, at) => data.first[review] + at);

/** The term's start and end in the text, then the opinion's, then those of the clause that has a reason. */
function spansOf(held, row) {
  const at = 6 * (row - data.first[held.review]);
  return held.spans.slice(at, at + 6);
}

function placeOf(held, row) {
  const [start, end, opinionStart] = spansOf(held, row);
  return end > start ? start : opinionStart;
}
