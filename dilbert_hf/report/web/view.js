// The view is what the reader has chosen. It lives in the address, so it can be sent, and Back works.
// Users' text enters the page only as text nodes.

const SIDE_KEYS = ["sides", "a_group", "a_from", "a_to", "b_group", "b_from", "b_to"];
const VIEW_KEYS = ["category", "reason", "term", "sentiment", "group", "from", "to", "lowest", "highest", "search", "unit", "lines", "quotes", ...SIDE_KEYS];
const isWide = matchMedia("(width > 60rem)");
const find = (selector) => document.querySelector(selector);

let view = {};
let shown = {}; // how many items each list shows, where the reader has asked for more
let isPrinting = false;
let opener = null; // the key of the button that led to the quotes

function readView() {
  const address = new URLSearchParams(location.hash.slice(1));
  view = Object.fromEntries(VIEW_KEYS.filter((key) => address.get(key)).map((key) => [key, address.get(key)]));
  if (!Object.hasOwn(SENTIMENT, view.sentiment)) delete view.sentiment;
  shown = {};
  return address.get("at");
}

function changeView(change, { inPlace = false } = {}) {
  view = Object.fromEntries(Object.entries({ ...view, ...change }).filter(([, value]) => value));
  history[inPlace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(view)}`);
  delete shown.quotes;
}

const quotesAreOpen = () => data.hasText && (view.quotes ? view.quotes === "open" : isWide.matches);
const measureOf = () => view.sentiment ?? "all";
const without = (...keys) => selectionOf(Object.fromEntries(Object.entries(view).filter(([key]) => !keys.includes(key))));

const number = (value) => value.toLocaleString("en");
const plural = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const isolated = (text) => `“\u2068${text}\u2069”`; // so that right-to-left text stays in its place

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 9.95) return share < 0.1 ? "<0.1%" : `${share.toFixed(1)}%`;
  return share >= 99.5 && share < 100 ? ">99%" : `${Math.round(share)}%`;
}

const VERBS = { all: "mention", negative: "complain about", positive: "praise", neutral: "are neutral about" };
const rangeName = (low, high, open) => (low && high ? (low === high ? low : `${low} to ${high}`) : low ? `${low} ${open[0]}` : `${high} ${open[1]}`);
const periodName = ({ from, to }) => Object.values(UNITS).flatMap(({ periods }) => periods?.list ?? [])
  .find((period) => period.from === from && period.to === to)?.name ?? rangeName(from, to, ["or later", "or earlier"]);

/** Which reviews a view keeps to, in words. */
const limitsOf = (view) => [
  view.group && `in the group ${isolated(view.group)}`,
  (view.from || view.to) && `of ${periodName(view)}`,
  (view.lowest || view.highest) && `rated ${rangeName(view.lowest, view.highest, ["or higher", "or lower"])}`,
].filter(Boolean).join(" ");

/** What is chosen, in words. */
function subjectOf(levels = ["reason", "term", "category"]) {
  const names = levels.filter((level) => view[level]).map((level) => isolated(view[level])).join(" in ");
  const words = view.search?.trim() && isolated(view.search.trim().replaceAll('"', ""));
  return names && words ? `${names} together with ${words}` : names || words || "anything";
}

/** What a share is a share of, in words. */
function wholeOf(count) {
  const isDrawn = view.search?.trim() ? data.searched < data.reviews : data.counted < data.reviews;
  const limited = [limitsOf(view), isDrawn && "in a random sample"].filter(Boolean).join(" ");
  return limited ? `the ${plural(count, "review")} ${limited}` : `all ${plural(count, "review")}`;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** A cell of figures. On a phone, a row is a card in which each cell has its own head. */
function figure(head, ...children) {
  const made = element("td", "figure", ...children);
  made.dataset.head = head;
  return made;
}

/** Drawing replaces the buttons, so each has a key by which the keyboard's place is found again. */
function button(key, className, act, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.dataset.key = key;
  made.addEventListener("click", act);
  return made;
}

const focusOn = (key, options) => find(`[data-key="${CSS.escape(key)}"]`)?.focus(options);

/** Choosing leads to the quotes. Choosing again undoes the choice, and from a reason leads back to its category. */
function choice(className, change, ...children) {
  const key = `${className} ${Object.entries(change).filter(([, value]) => value)}`;
  const isChosen = Object.entries(change).every(([name, value]) => (view[name] ?? "") === value);
  const made = button(key, className, () => {
    if (isChosen && (quotesAreOpen() || !data.hasText)) {
      const undone = change.category && change[className] ? [className] : Object.keys(change);
      changeView(Object.fromEntries(undone.map((name) => [name, ""])));
      draw();
    } else {
      changeView(change);
      openQuotes(key);
    }
  }, ...children);
  made.setAttribute("aria-pressed", isChosen);
  return made;
}

function openQuotes(key) {
  opener = key;
  changeView({ quotes: isWide.matches ? "" : "open" }, { inPlace: true });
  draw();
  find("#evidence").focus({ preventScroll: true });
}

function closeQuotes() {
  changeView({ quotes: isWide.matches ? "closed" : "" }, { inPlace: true });
  draw();
  find("#open").focus({ preventScroll: true });
  if (opener) focusOn(opener);
}
