// Draws the whole page from the view, and keeps the controls and the address in step with it.

function drawControls() {
  if (find("#search").value !== (view.search ?? "")) find("#search").value = view.search ?? "";
  find("#group").value = view.group ?? "";
  const applying = (change) => () => { changeView(change); draw(); };
  find("#sentiments").replaceChildren(...(data.hasSentiment ? ["", "negative", "neutral", "positive"] : []).map((sentiment) => {
    const made = button(`sentiment ${sentiment}`, sentiment, applying({ sentiment }), sentiment || "all");
    made.setAttribute("aria-pressed", sentiment === (view.sentiment ?? ""));
    return made;
  }));
  const removers = ["category", "reason", "term", "from"].filter((key) => view[key]).map((key) => {
    const name = key === "from" ? periodName() : view[key];
    const remove = () => { applying(key === "from" ? { from: "", to: "" } : { [key]: "" })(); find("#sentiments button")?.focus(); };
    return Object.assign(button(`remove ${key}`, "", remove, element("bdi", "", name), " ×"), { ariaLabel: `Remove ${name}` });
  });
  find("#chosen").replaceChildren(...removers);
}

function drawFigures(counts, found) {
  const count = counts[measureOf()];
  const parts = [`${number(count)} of ${wholeOf(counts.of)} (${percent(count, counts.of)}) ${VERBS[measureOf()]} ${subjectOf()}.`];
  if (data.hasSentiment && !view.sentiment && count) {
    parts.push(` Of these, ${number(counts.negative)} complain and ${number(counts.positive)} praise.`);
  }
  if (found?.categories.length) parts.push(" The category of that name counts too.");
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
  drawQuotes(selection, counts[measureOf()]);
  if (data.day) drawTimeline();
  if (focused) focusOn(focused, { preventScroll: true });
  const controls = find("#controls");
  const height = getComputedStyle(controls).position === "sticky" ? controls.offsetHeight : 0;
  document.documentElement.style.setProperty("--controls-height", `${height}px`);
  find("main").ariaBusy = false;
}

function followAddress() {
  const section = readView();
  draw();
  document.getElementById(section)?.scrollIntoView();
}

function listen() {
  let pause;
  find("#search").addEventListener("input", ({ target }) => {
    changeView({ search: target.value }, { inPlace: Boolean(view.search && target.value) });
    find("main").ariaBusy = true;
    clearTimeout(pause);
    pause = setTimeout(draw, 200);
  });
  for (const key of ["group", "unit"]) {
    find(`#${key}`)?.addEventListener("change", ({ target }) => { changeView({ [key]: target.value }); draw(); });
  }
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
  if (data.group) {
    const options = data.about.group.names.map((name) => new Option(name, name));
    find("#group").append(new Option(`Any ${find("#group").ariaLabel}`, ""), ...options);
    find("#group").hidden = false;
  }
  if (data.day) {
    units = chooseUnits();
    find("#unit").append(...units.offered.map((unit) => new Option(`By ${unit}`, unit)));
  }
  if (data.costs.length) drawCosts();
  listen();
  followAddress();
}

start();
