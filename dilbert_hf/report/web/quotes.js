// The quotes behind the selection, one for each review.

const QUOTES_AT_A_TIME = 20;
const CONTEXT = 200; // characters on each side, where a sentence runs on

/** Each held review that matches, with its matching rows, and one of them to quote if it has any. */
function quotable(selection) {
  const quotes = [];
  for (const held of data.held.filter(({ review }) => selection.counts(review))) {
    const rows = rowsOf(held)
      .filter((row) => selection.matches(row) && placeOf(held, row) < held.text.length
        && (!view.sentiment || data.sentiment[data.kind[row]] === SENTIMENT[view.sentiment]));
    // The first would mostly be an opening sentence.
    if (rows.length) quotes.push({ held, rows, row: rows[held.review % rows.length] });
    else if (!view.sentiment && selection.matchesByText(held.review)) quotes.push({ held, rows });
  }
  return quotes;
}

function markedText(text, from, to, marks) {
  const inner = marks.flatMap(({ start, end }) => [start, end]).filter((edge) => from < edge && edge < to);
  const edges = [...new Set([from, ...inner, to])].sort((a, b) => a - b);
  return edges.slice(1).map((end, at) => {
    const kinds = marks.filter((mark) => mark.start <= edges[at] && end <= mark.end).map(({ kind }) => kind);
    const piece = text.slice(edges[at], end);
    return kinds.length ? element("mark", kinds.join(" "), piece) : piece;
  });
}

/** The sentences around a row or a hit, and what to mark in them. Under a reason, that is also its clause. */
function excerptOf(held, row, found) {
  const { text } = held;
  const spans = row === undefined ? [] : spansOf(held, row);
  const own = ["term", "opinion", "clause"].slice(0, view.reason ? 3 : 2)
    .map((kind, at) => ({ kind, start: spans[2 * at], end: spans[2 * at + 1] }))
    .filter((mark) => mark.end > mark.start && mark.start < text.length);
  const hits = (found ? hitsIn(held, found.patterns) : []).map(([start, end]) => ({ kind: "found", start, end }));
  const sentenceAt = sentencesOf(text);
  const [opens, closes] = sentenceAt(row === undefined ? hits[0].start : placeOf(held, row));
  const needed = [...own, ...hits.filter((hit) => opens <= hit.start && hit.start < closes).slice(0, 1)];
  const first = Math.min(closes, ...needed.map((mark) => mark.start));
  const last = Math.min(text.length, Math.max(opens + 1, ...needed.map((mark) => mark.end)));
  let [from, to] = [sentenceAt(first)[0], sentenceAt(last - 1)[1]];
  const [isCutBefore, isCutAfter] = [from < first - CONTEXT, to > last + CONTEXT];
  if (isCutBefore) from = first - CONTEXT + text.slice(first - CONTEXT, first).indexOf(" ") + 1;
  if (isCutAfter) to = last + CONTEXT;
  to = Math.max(last, from + text.slice(from, to).trimEnd().length);
  return { from, to, isCutBefore, isCutAfter, marks: [...own, ...hits] };
}

function quoteOf({ held, row }, found) {
  const { text, review } = held;
  const { from, to, isCutBefore, isCutAfter, marks } = excerptOf(held, row, found);
  const words = element("blockquote", "", isCutBefore && "…", ...markedText(text, from, to, marks), isCutAfter && "…");
  words.dir = "auto";
  const tone = sentimentOf(row);
  const facts = [
    tone,
    data.rating?.[review] && `rated ${data.stars[review]}`,
    data.day?.[review] && isoOf(data.day[review]),
    data.group && !data.groupsAreMonths && nameOf("group", data.group[review]),
    `review ${held.id}`,
  ];
  const showWhole = ({ target }) => {
    words.replaceChildren(...markedText(text, 0, text.length, marks));
    Object.assign(words, { className: "whole", tabIndex: -1 }).focus({ preventScroll: true });
    target.remove();
  };
  const isPart = to - from < text.trim().length;
  return element("li", tone, words, element("cite", "", facts.filter(Boolean).join(" · ")),
    isPart && button(`whole ${review}`, "", showWhole, "Whole review"));
}

function drawQuotes(selection, quotes, matching) {
  find("#evidence").hidden = !quotesAreOpen();
  find("#open").hidden = quotesAreOpen() || !data.hasText;
  if (!quotesAreOpen()) return;
  const count = Math.min(quotes.length, shown.quotes ?? QUOTES_AT_A_TIME);
  const heading = { all: "Quotes", negative: "Complaints", positive: "Praise", neutral: "Neutral quotes" }[measureOf()];
  find("#evidence h2").textContent = subjectOf() === "anything" ? heading : `${heading}: ${subjectOf()}`;
  find("#held").textContent = (count ? `${number(count)} of ${plural(quotes.length, "quote")}, in random order.` : "No quote matches.")
    + (quotes.length < matching ? ` The page holds the text of only these among the ${number(matching)} reviews.` : "");
  const spellings = data.about.term.variants[data.about.term.names.indexOf(view.term)];
  find("#variants").textContent = spellings?.length > 1 ? `Counted together: ${spellings.join("; ")}` : "";
  find("#quotes").replaceChildren(...quotes.slice(0, count).map((quote) => quoteOf(quote, selection.found)));
  find("#more-quotes").hidden = count === quotes.length;
  find("#more-quotes").onclick = () => {
    shown.quotes = count + 2 * QUOTES_AT_A_TIME;
    drawQuotes(selection, quotes, matching);
    Object.assign(find("#quotes").children[count], { tabIndex: -1 }).focus({ preventScroll: true });
  };
  if (!shown.quotes) find("#evidence").scrollTop = 0;
}
