// Users' text enters the page only as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const SENTIMENTS = ["positive", "neutral", "negative"];
const ALL = -1;
const PAGE = 15;
const QUOTES_SHOWN = 40;

const everything = { level: "all", number: 0 };
const state = { chosen: everything, category: ALL, group: ALL, sentiment: "", search: "", terms: PAGE };
const quotes = data.quotes.map(([term, category, group, sentiment, id, before, marked, after]) => ({
  all: 0, term, category, group, sentiment, id, before, marked, after,
  text: (before + marked + after).toLowerCase(),
}));

const find = (selector) => document.querySelector(selector);
const number = (value) => value.toLocaleString("en");
const plural = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (part, whole) => {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.5 ? "<1%" : `${Math.round(share)}%`;
};
const reviewsIn = (group) => (group === ALL ? data.reviews : data.groups[group].reviews);
const itemOf = ({ level, number }) => data.items[level][number];
const isChosen = (row) => row.level === state.chosen.level && row.number === state.chosen.number;

function counts(item, group = state.group) {
  const [reviews, mentions, positive, negative, neutral, complaints] = item.counts[group] ?? Array(6).fill(0);
  return { reviews, mentions, positive, negative, neutral, complaints };
}

const overall = counts(itemOf(everything), ALL);
const hasSentiment = SENTIMENTS.some((sentiment) => overall[sentiment]);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function button(className, isPressed, change, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.setAttribute("aria-pressed", isPressed);
  made.addEventListener("click", () => update(change));
  return made;
}

function bar({ name, length, value, detail, figures, tone = "", isPressed, change }) {
  const track = element("span", `track ${tone}`);
  track.style.width = `${100 * length}%`;
  if (hasSentiment && !tone) {
    const unjudged = figures.mentions - figures.positive - figures.neutral - figures.negative;
    for (const sentiment of [...SENTIMENTS, ""]) {
      track.appendChild(element("span", sentiment)).style.flex = sentiment ? figures[sentiment] : unjudged;
    }
  }
  const cells = [element("span", "name", name), track, element("span", "value", value), element("span", "detail", detail)];
  const made = button("bar", isPressed, { ...change, isOpen: true }, ...cells);
  made.title = `${name}: ${plural(figures.reviews, "review")}, ${plural(figures.mentions, "mention")}`;
  if (hasSentiment) made.title += ` (${SENTIMENTS.map((s) => `${number(figures[s])} ${s}`).join(", ")})`;
  return made;
}

function ranked(level, measure) {
  return data.items[level]
    .map((item, number) => ({ level, number, item, figures: counts(item) }))
    .filter(({ figures }) => figures[measure])
    .sort((a, b) => b.figures[measure] - a.figures[measure]);
}

function matchingTerms(measure) {
  return ranked("term", measure).filter(({ item }) =>
    [ALL, item.category].includes(state.category) && item.spellings.includes(state.search));
}

const negativeShare = (figures) => (hasSentiment ? `${percent(figures.negative, figures.mentions)} neg.` : "");

function rankedBars(rows, measure, options) {
  return rows.map((row) => bar({
    name: row.item.name,
    length: row.figures[measure] / rows[0].figures[measure],
    value: number(row.figures[measure]),
    detail: negativeShare(row.figures),
    figures: row.figures,
    isPressed: isChosen(row),
    ...options(row),
  }));
}

function fill(id, isShown, bars, note) {
  find(id).hidden = !isShown;
  find(`${id} .bars`).replaceChildren(...(bars.length ? bars : [element("p", "", "Nothing matches.")]));
  find(`${id} .note`).textContent = note;
}

function leftOut(level, held, nouns) {
  const total = data.totals[level];
  return held < total ? ` The page holds ${number(held)} of ${number(total)} ${nouns}; the CSV has all.` : "";
}

function drawCharts() {
  const within = state.category === ALL ? "" : ` in ${data.items.category[state.category].name}`;
  const categories = rankedBars(ranked("category", "reviews"), "reviews", (row) => ({
    isPressed: row.number === state.category,
    change: isChosen(row)
      ? { chosen: everything, category: ALL }
      : { chosen: row, category: row.number, sentiment: "", terms: PAGE },
  }));
  fill("#categories", data.hasCategories, categories,
    "Reviews that mention each. Choose one to see its terms, and again to see all."
    + leftOut("category", data.items.category.length, "categories"));

  const complaints = rankedBars(matchingTerms("complaints").slice(0, 10), "complaints", (row) => ({
    tone: "negative",
    change: { chosen: row, sentiment: "negative" },
  }));
  find("#complaints h2").textContent = `Top complaints${within}`;
  fill("#complaints", hasSentiment, complaints, "Reviews with a negative mention of the term.");

  const terms = matchingTerms("reviews");
  const bars = rankedBars(terms.slice(0, state.terms), "reviews", (row) => ({ change: { chosen: row, sentiment: "" } }));
  if (terms.length > state.terms) bars.push(button("more", false, { terms: state.terms + 50 }, "Show more"));
  find("#terms h2").textContent = `Terms${within}`;
  fill("#terms", true, bars, `Reviews that mention each.${leftOut("term", data.items.term.length, "terms")}`);
}

function drawGroups() {
  const item = itemOf(state.chosen);
  const rows = data.groups.map((group, number) => ({ ...group, number, figures: counts(item, number) }));
  const longest = Math.max(...rows.map((row) => row.figures.reviews / row.reviews)) || 1;
  const bars = rows.map(({ name, number, reviews, figures }) => bar({
    name,
    length: figures.reviews / reviews / longest,
    value: percent(figures.reviews, reviews),
    detail: negativeShare(figures),
    figures,
    isPressed: number === state.group,
    change: { group: number === state.group ? ALL : number },
  }));
  find("#groups h2").textContent = `${item.name || "Any aspect"}, by ${data.by}`;
  const merged = data.totals.group > rows.length ? " The smallest groups are merged; the CSV has all." : "";
  fill("#groups", rows.length, bars, `The share of each group's reviews that mention it.${merged}`);
}

function quoteOf({ before, marked, after, id, sentiment, group }) {
  const tone = SENTIMENTS.includes(sentiment) ? sentiment : "";
  const source = [tone, `review ${id}`, data.groups[group]?.name].filter(Boolean).join(" · ");
  const words = element("blockquote", "", before, element("mark", "", marked), after);
  words.dir = "auto";
  return element("li", tone, words, element("cite", "", source));
}

function drawEvidence() {
  const item = itemOf(state.chosen);
  const figures = counts(item);
  const where = state.group === ALL ? "" : ` · ${data.groups[state.group].name}`;
  find("#evidence").classList.toggle("open", Boolean(state.isOpen));
  find("#evidence h2").textContent = (item.name || "All aspects") + where;
  find("#figures").textContent = `${plural(figures.reviews, "review")} `
    + `(${percent(figures.reviews, reviewsIn(state.group))}), ${plural(figures.mentions, "mention")}`;
  find("#spellings").textContent = item.spellings?.includes("; ") ? `Counted together: ${item.spellings}` : "";
  find("#sentiments").replaceChildren(...(hasSentiment ? ["", ...SENTIMENTS] : []).map((sentiment) =>
    button("", sentiment === state.sentiment, { sentiment },
      sentiment ? `${number(figures[sentiment])} ${sentiment} (${percent(figures[sentiment], figures.mentions)})` : "all")));

  const isOwnSpelling = item.spellings?.includes(state.search);
  const matching = quotes.filter((quote) =>
    quote[state.chosen.level] === state.chosen.number
    && [ALL, quote.group].includes(state.group)
    && ["", quote.sentiment].includes(state.sentiment)
    && (isOwnSpelling || quote.text.includes(state.search)));
  find("#quotes").replaceChildren(...matching.slice(0, QUOTES_SHOWN).map(quoteOf));
  find("#kept").textContent = matching.length
    ? "A selection: the quotes of each sentiment that the model is surest of."
    : "The page holds only a selection of quotes, and none of them matches.";
}

function update(change) {
  // Drawing replaces the buttons, so a keyboard user's place is carried over.
  const list = document.activeElement.closest(".bars, #sentiments");
  const place = list && [...list.children].indexOf(document.activeElement);
  Object.assign(state, change);
  find("#group").value = state.group;
  drawCharts();
  drawGroups();
  drawEvidence();
  list?.children[place]?.focus({ preventScroll: true });
  find("#evidence").scrollTop = 0;
}

find("#totals").textContent = [
  plural(data.reviews, "review"), plural(overall.mentions, "mention"), plural(data.totals.term, "term"),
].join(" · ");
find("#legend").hidden = !hasSentiment;
find("#group").hidden = !data.groups.length;
find("#group").append(new Option(`Any ${data.by}`, ALL), ...data.groups.map(({ name }, at) => new Option(name, at)));
find("#group").addEventListener("change", ({ target }) => update({ group: Number(target.value) }));
find("#search").addEventListener("input", ({ target }) => {
  const search = target.value.trim().toLowerCase();
  update({ search, chosen: everything, category: ALL, terms: PAGE, isOpen: Boolean(search) });
});
find("#close").addEventListener("click", () => update({ chosen: everything, category: ALL, sentiment: "", isOpen: false }));
update({});
