// The timelines, drawn by Chart.js: shares above, the average rating below, and episodes shaded.

const PALETTE = ["#e2662c", "#2f7dc4", "#1b9e77", "#c25ca0", "#c79a00", "#56b4e9", "#7a6bd0", "#8c6d4f"];
const TONES = { negative: "#e2662c", positive: "#2f7dc4", neutral: "#8a939e", all: "#8a939e" };
const GREY = "#76808c"; // can be read on a light page, on a dark one and on paper
const LINES_SHOWN = 3;
const LINES_OFFERED = 24;
const FEWEST_DRAWN = 10; // reviews; a share of fewer would set the scale for all the others
const PRINTED_WIDTH = 700;

let units = null;

function styleCharts() {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, locale: "en", color: GREY, borderColor: "#8883" });
  Chart.defaults.font.family = "system-ui, sans-serif";
}

/** A line of the share of each period's reviews that a view matches. */
function lineOf(name, colour, measure, chosen, { list, byReview }) {
  const counts = tally(selectionOf(chosen), list.length, { byReview }).slice(1);
  const isWhole = measure === "negative" && !chosen.reason && !chosen.term && !chosen.search && !limitsOf(chosen);
  const episodes = data.episodes.filter(({ category }) => isWhole && category === chosen.category);
  return { name, colour, episodes, axis: "y", points: counts.map((each) => ({ value: (100 * each[measure]) / each.of, of: each.of })) };
}

function ratingLine(chosen, { list, byReview }) {
  if (!data.stars) return [];
  const points = averageRatings(selectionOf(chosen).counts, list.length, byReview).slice(1).map(({ average, of }) => ({ value: average, of }));
  return [{ name: "average rating", colour: GREY, episodes: [], axis: "rating", points }];
}

const valueOf = (line, value) => (Number.isNaN(value) ? "–" : line.axis === "y" ? percent(value, 100) : value.toFixed(2));

/** The first line's episodes are shaded from top to bottom. Each line's also have a strip above. */
const shading = (periods, lines) => ({
  beforeDatasetsDraw({ ctx, scales: { x }, chartArea: { top, left, width, height } }) {
    const edgeOf = (day) => {
      const at = Math.max(0, periods.findLastIndex(({ from }) => dayOf(from) <= day));
      const [from, to] = [dayOf(periods[at].from), dayOf(periods[at].to) + 1];
      return left + (width * Math.max(0, at - x.min + Math.min(1, (day - from) / (to - from)))) / (periods.length - x.min);
    };
    lines.filter(({ episodes }) => episodes.length).forEach(({ episodes, colour }, place) => {
      for (const { start, end } of episodes) {
        const from = edgeOf(dayOf(start));
        const length = Math.max(3, (end ? edgeOf(dayOf(end) + 1) : left + width) - from);
        ctx.fillStyle = `${colour}24`;
        if (!place) ctx.fillRect(from, top, length, height);
        ctx.fillStyle = colour;
        ctx.fillRect(from, top - 3 - 5 * place, length, 3);
      }
    });
  },
});

/** Returns what the reader must know about its points. */
function drawChart(section, periods, lines, printedHeight, onClick) {
  const sizes = lines[0]?.points.map(({ of }) => of).filter(Boolean) ?? [];
  const fewest = sum(sizes.filter((size) => size < FEWEST_DRAWN)) < sum(sizes) / 5 ? FEWEST_DRAWN : 1;
  const datasets = lines.map(({ name, colour, axis, points }) => {
    const isSmall = (at) => points[at].of < data.fewReviews;
    return {
      label: name,
      yAxisID: axis,
      data: points.map(({ value, of }) => (of >= fewest ? value : null)),
      borderColor: colour,
      backgroundColor: colour,
      borderWidth: 2,
      pointRadius: periods.length > 60 ? 1.5 : 2.5,
      spanGaps: true,
      clip: false,
      pointBackgroundColor: points.map((_, at) => (isSmall(at) ? "transparent" : colour)),
      segment: { borderDash: ({ p0DataIndex, p1DataIndex }) => (isSmall(p0DataIndex) || isSmall(p1DataIndex) ? [2, 4] : undefined) },
    };
  });
  const shaded = lines.filter(({ episodes }) => episodes.length);
  const canvas = find(`${section} canvas`);
  Chart.getChart(canvas)?.destroy();
  if (isPrinting) Object.assign(canvas, { width: PRINTED_WIDTH, height: printedHeight });
  const stacked = (title, stackWeight) => ({ stack: "y", stackWeight, title: { display: true, text: title } });
  new Chart(canvas, {
    type: "line",
    data: { labels: periods.map(({ name }) => name), datasets },
    plugins: [shading(periods, lines)],
    options: {
      ...isPrinting && { responsive: false, devicePixelRatio: 3 },
      layout: { padding: { top: 5 * shaded.length + 4 } },
      interaction: { mode: "index", intersect: false },
      onClick: (_, [point]) => point && onClick?.(periods[point.index]),
      scales: {
        x: { min: Math.max(0, lines[0]?.points.findIndex(({ of }) => of >= fewest) ?? 0), offset: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 16 } },
        ...data.stars && { rating: { ...stacked("rating", 1.2), offset: true, ticks: { maxTicksLimit: 5, autoSkip: false } } },
        y: { ...stacked("share of reviews", 2), beginAtZero: true, ticks: { maxTicksLimit: 7, callback: (share) => `${number(share)}%` } },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            title: ([point]) => point && `${point.label}: ${plural(lines[0].points[point.dataIndex].of, "review")}`,
            label: ({ datasetIndex, raw }) => `${lines[datasetIndex].name}: ${valueOf(lines[datasetIndex], raw ?? NaN)}`,
          },
        },
      },
    },
  });
  return (data.stars ? " Below is the average rating of all of them." : "")
    + (shaded.length ? ` The episodes of ${isolated(shaded[0].episodes[0].category)} are shaded${shaded[1] ? ", and strips mark those of each line" : ""}.` : "")
    + (sizes.some((size) => fewest <= size && size < data.fewReviews) ? ` Hollow points rest on under ${data.fewReviews} reviews.` : "")
    + (sizes.some((size) => size < fewest) ? ` Periods of under ${fewest} reviews are not drawn.` : "");
}

/** The usual unit, or a shorter one if that would flatten the category's largest episode, or one that lasts. */
function unitFor(category) {
  const last = data.day.reduce((a, b) => Math.max(a, b));
  const own = data.episodes.filter((each) => each.category === category).sort((a, b) => b.reviews - a.reviews);
  const days = Math.min(...own.filter(({ end }, at) => !at || !end).map(({ start, end }) => (end ? dayOf(end) : last) - dayOf(start) + 1));
  const longestFirst = units.offered.slice(0, units.offered.indexOf(units.usual) + 1).reverse().filter((unit, at) => !at || periodsBy(unit).list.length <= 200);
  if (own.length && longestFirst[0] === "year" && longestFirst[1]) longestFirst.shift();
  return longestFirst.find((unit) => UNITS[unit].start(1) - UNITS[unit].start(0) <= days) ?? longestFirst.at(-1);
}

function drawOverview() {
  const category = data.leading[0];
  const unit = unitFor(category);
  const periods = periodsBy(unit);
  const lines = [lineOf("complain", TONES.negative, "negative", { category }, periods), ...ratingLine({}, periods)];
  find("#overview h2").textContent = `Complaints about ${isolated(category)}${data.stars ? ", and the rating" : ""}`;
  find("#overview .note").textContent = `The share of each ${unit}'s reviews that complain.${drawChart("#overview", periods.list, lines, 230)}`;
}

/** A button for each category, the most pressing first. Returns those whose lines are on. */
function drawLegend() {
  const { names } = data.about.category;
  const offered = [...new Set([...data.leading, ...names])].filter((name) => names.includes(name)).slice(0, LINES_OFFERED);
  const chosen = view.lines?.split("\n") ?? offered.slice(0, LINES_SHOWN);
  const lines = offered.map((name, at) => ({ name, colour: PALETTE[at % PALETTE.length], isOn: chosen.includes(name) }));
  find("#legend").replaceChildren(...lines.map((line) => {
    const toggle = () => {
      changeView({ lines: lines.filter((each) => each.isOn !== (each === line)).map(({ name }) => name).join("\n") || "\n" });
      draw();
    };
    const made = button(`line ${line.name}`, "", toggle, element("bdi", "", line.name));
    made.style.setProperty("--tone", line.colour);
    made.setAttribute("aria-pressed", line.isOn);
    return made;
  }));
  return lines.filter(({ isOn }) => isOn);
}

function drawTimeline() {
  const unit = units.offered.includes(view.unit) ? view.unit : unitFor(view.category ?? data.leading[0]);
  const periods = periodsBy(unit);
  const whenever = { ...view, from: "", to: "" };
  const isByCategory = subjectOf() === "anything" && data.hasCategories;
  const measures = columnsShown();
  find("#legend").hidden = !isByCategory;
  const shares = isByCategory
    ? drawLegend().map(({ name, colour }) => lineOf(name, colour, measures[0], { ...whenever, category: name }, periods))
    : measures.map((measure) => lineOf(HEADS[measure], TONES[measure], measure, whenever, periods));
  const lines = [...shares, ...ratingLine(whenever, periods)];
  const choosePeriod = ({ from, to }) => {
    changeView(view.from === from && view.to === to ? { from: "", to: "" } : { from, to });
    setTimeout(draw); // the chart is still handling the click
  };
  const verbs = isByCategory || !measures[1] ? VERBS[measures[0]] : "complain about (orange) or mention (grey)";
  find("#unit").value = unit;
  find("#changes > .note").textContent = `The share of each ${unit}'s reviews ${limitsOf(whenever)} that ${verbs} `
    + `${isByCategory ? "each category" : subjectOf()}.${drawChart("#changes", periods.list, lines, 300, choosePeriod)}`;
  drawPeriodTable(periods.list, lines);
}

function drawPeriodTable(periods, lines) {
  const heads = ["Reviews", ...lines.map(({ name }) => name)].map((name) => element("th", "figure", name));
  const rows = periods.map(({ name, from, to }, at) => {
    const size = lines[0]?.points[at].of ?? 0;
    return element("tr", "",
      element("td", "", choice("period", { from, to }, name)),
      element("td", "figure", size < data.fewReviews && element("span", "tag", "small"), ` ${number(size)}`),
      ...lines.map((line) => element("td", "figure", valueOf(line, line.points[at].value))));
  });
  find("#periods").replaceChildren(element("thead", "", element("tr", "", element("th", "", "Period"), ...heads)), ...lines.length ? rows : []);
}
