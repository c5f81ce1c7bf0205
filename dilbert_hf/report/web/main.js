// Draws the whole page from the view, and keeps the controls and the address in step with it.

const controls = () => document.querySelectorAll("[data-view]");

function drawControls() {
  if (find("#search").value !== (view.search ?? "")) find("#search").value = view.search ?? "";
  const values = { ...view, ...sidesShown() };
  // Setting a date that is being typed would put the caret back.
  for (const control of controls()) if (control.value !== (values[control.dataset.view] ?? "")) control.value = values[control.dataset.view] ?? "";
  const applying = (change) => () => { changeView(change); draw(); };
  find("#sentiments").replaceChildren(...(data.hasSentiment ? ["", "negative", "neutral", "positive"] : []).map((sentiment) => {
    const made = button(`sentiment ${sentiment}`, sentiment, applying({ sentiment }), sentiment || "all");
    made.setAttribute("aria-pressed", sentiment === (view.sentiment ?? ""));
    return made;
  }));
  const chosen = [
    ...["category", "reason", "term"].map((key) => view[key] && [view[key], { [key]: "" }]),
    (view.from || view.to) && [periodName(view), { from: "", to: "" }],
  ];
  const removers = chosen.filter(Boolean).map(([name, change]) => {
    const remove = () => { applying(change)(); find("#sentiments button")?.focus(); };
    return Object.assign(button(`remove ${Object.keys(change)}`, "", remove, element("bdi", "", name), " ×"), { ariaLabel: `Remove ${name}` });
  });
  find("#chosen").replaceChildren(...removers);
}

function drawFigures(counts, found) {
  const count = counts[measureOf()];
  const parts = [`${number(count)} of ${wholeOf(counts.of)} (${percent(count, counts.of)}) ${VERBS[measureOf()]} ${subjectOf()}.`];
  if (data.hasSentiment && !view.sentiment && count) {
    parts.push(` Of these, ${number(counts.negative)} complain and ${number(counts.positive)} praise.`);
  }
  if (found) parts.push(" ", element("span", "note", ruleOf(found)));
  if (counts.of < data.fewReviews) parts.push(" ", element("span", "tag", "small"));
  // A search counts only the sample, but a term or a category is counted in full.
  const exact = found && data.searched < data.counted ? { category: found.categories, term: found.terms } : {};
  for (const [level, numbers] of Object.entries(exact)) {
    for (const name of numbers.map((each) => nameOf(level, each))) {
      const label = `Count the ${level} ${isolated(name)} in all reviews`;
      parts.push(" ", Object.assign(element("a", "", label), { href: `#${new URLSearchParams({ [level]: name })}` }));
    }
  }
  find("#figures").replaceChildren(...parts);
}

function draw() {
  const focused = document.activeElement?.dataset.key;
  const selection = selectionOf(view);
  const [counts] = tally(selection, 0, {});
  drawControls();
  drawFigures(counts, selection.found);
  drawCategories();
  drawTerms();
  if (data.group) drawGroups();
  const quotes = quotable(selection);
  drawQuotes(selection, quotes, counts[measureOf()]);
  offerDownload(selection, quotes, counts[measureOf()]);
  if (data.day) drawTimeline();
  if (find("#compare")) drawComparison();
  if (focused) focusOn(focused, { preventScroll: true });
  const height = getComputedStyle(find("#controls")).position === "sticky" ? find("#controls").offsetHeight : 0;
  document.documentElement.style.setProperty("--controls-height", `${height}px`);
  find("main").ariaBusy = false;
}

function followAddress() {
  const section = readView();
  draw();
  document.getElementById(section)?.scrollIntoView();
}

/** A link to a complaint also leads to its quotes, which a phone hides and the keyboard is far from. */
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.hash);
  const section = document.getElementById(readView());
  link.dataset.key ??= `link ${[...document.links].indexOf(link)}`;
  if (data.hasText && subjectOf() !== "anything") openQuotes(link.dataset.key);
  else {
    draw();
    if (section) Object.assign(section, { tabIndex: -1 }).focus({ preventScroll: true });
  }
  section?.scrollIntoView();
}

function drawFor(printing) {
  isPrinting = printing;
  if (find("#overview")) drawOverview();
  draw();
}

function listen() {
  let pause;
  find("#search").addEventListener("input", ({ target }) => {
    changeView({ search: target.value }, { inPlace: Boolean(view.search && target.value) });
    find("main").ariaBusy = true;
    clearTimeout(pause);
    pause = setTimeout(draw, 200);
  });
  for (const control of controls()) {
    control.addEventListener("change", () => {
      const key = control.dataset.view;
      if (control.type === "date" && /^0/.test(control.value)) return; // the year is still being typed
      changeView({ ...SIDE_KEYS.includes(key) && { ...sidesShown(), sides: "chosen" }, [key]: control.value });
      draw();
    });
  }
  find("#compare form")?.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("click", followLink);
  addEventListener("beforeprint", () => drawFor(true));
  addEventListener("afterprint", () => drawFor(false));
  find("#controls").addEventListener("submit", (event) => { event.preventDefault(); openQuotes(null); });
  find("#open").addEventListener("click", () => openQuotes(null));
  find("#close").addEventListener("click", closeQuotes);
  addEventListener("keydown", ({ key, target }) => key === "Escape" && quotesAreOpen() && !target.value && closeQuotes());
  addEventListener("popstate", followAddress);
  isWide.addEventListener("change", () => matchMedia("screen").matches && draw());
}

async function start() {
  await loadData();
  styleCharts();
  for (const select of document.querySelectorAll("[data-view$=group]")) {
    select.append(new Option(`Any ${select.ariaLabel}`, ""), ...data.about.group.names.map((name) => new Option(name, name)));
  }
  for (const select of document.querySelectorAll("[data-view=lowest], [data-view=highest]")) {
    select.append(new Option("any", ""), ...data.about.ratings.toSorted((a, b) => a - b).map((stars) => new Option(stars, stars)));
  }
  if (data.day) {
    units = chooseUnits();
    find("#unit").append(...units.offered.map((unit) => new Option(`By ${unit}`, unit)));
  }
  if (find("#overview")) drawOverview();
  listen();
  followAddress();
}

start();
