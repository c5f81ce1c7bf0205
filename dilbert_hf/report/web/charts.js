// The timeline and the star costs, drawn by Chart.js.

const PALETTE = ["#e2662c", "#2f7dc4", "#1b9e77", "#c25ca0", "#c79a00", "#56b4e9", "#7a6bd0", "#8c6d4f"];
const TONES = { negative: "#e2662c", positive: "#2f7dc4", neutral: "#8a939e", all: "#8a939e" };
const LINES_SHOWN = 4;
const LINES_OFFERED = 24;

let timeline = null;
let units = null;

function styleCharts() {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, locale: "en" });
  // These greys can be read on a light page, on a dark one and on paper.
  Object.assign(Chart.defaults, { color: "#76808c", borderColor: "#8884" });
  Chart.defaults.font.family = "system-ui, sans-serif";
}

/** A line for each category, those that changed first; or lines for what is chosen. */
function timelineSeries({ list, byReview }) {
  const countsIn = (selection) => tally(selection, list.length, { byReview }).slice(1);
  const whenever = { ...view, from: "" };
  if (subjectOf() !== "anything" || !data.hasCategories) {
    const counts = countsIn(selectionOf(whenever));
    return columnsShown().map((measure) => ({ name: HEADS[measure], colour: TONES[measure], measure, counts }));
  }
  const { names } = data.about.category;
  const ordered = [...new Set([...data.changed, ...names])].filter((name) => names.includes(name));
  const isVague = (name) => ["overall", "other", "(none)"].includes(name);
  return ordered.sort((a, b) => isVague(a) - isVague(b)).slice(0, LINES_OFFERED).map((name, at) => ({
    name, colour: PALETTE[at % PALETTE.length], measure: measureOf(), counts: countsIn(selectionOf({ ...whenever, category: name })),
  }));
}

function drawTimeline() {
  const unit = units.offered.includes(view.unit) ? view.unit : units.usual;
  const periods = periodsBy(unit);
  const series = timelineSeries(periods);
  const sizes = series[0].counts.map(({ of }) => of);
  const isSmall = (at) => sizes[at] < data.fewReviews;
  const datasets = series.map(({ name, colour, measure, counts }, place) => ({
    label: name,
    data: counts.map((each) => (each.of ? (100 * each[measure]) / each.of : null)),
    hidden: place >= LINES_SHOWN,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    spanGaps: true,
    pointBackgroundColor: sizes.map((_, at) => (isSmall(at) ? "transparent" : colour)),
    segment: { borderDash: ({ p0DataIndex, p1DataIndex }) => (isSmall(p0DataIndex) || isSmall(p1DataIndex) ? [2, 4] : undefined) },
  }));
  // A period of three reviews must not set the scale for all the others.
  const scaleTo = (axis) => {
    const shares = datasets.filter((_, at) => axis.chart.isDatasetVisible(at)).flatMap((line) => line.data.filter((_, at) => !isSmall(at)));
    const highest = Math.max(0, ...shares);
    if (highest && sizes.filter((size, at) => size && isSmall(at)).length < sizes.length / 2) axis.max = Math.min(axis.max, 1.1 * highest);
  };
  const choosePeriod = ({ from, to }) => {
    changeView(view.from === from && view.to === to ? { from: "", to: "" } : { from, to });
    setTimeout(draw); // the chart is still handling the click
  };
  timeline?.destroy();
  timeline = new Chart(find("#changes canvas"), {
    type: "line",
    data: { labels: periods.list.map(({ name }) => name), datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      onClick: (_, [point]) => point && choosePeriod(periods.list[point.index]),
      scales: {
        x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 16 } },
        y: { beginAtZero: true, afterDataLimits: scaleTo, ticks: { callback: (share) => `${number(share)}%` } },
      },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 } },
        tooltip: {
          callbacks: {
            title: ([{ label, dataIndex }]) => `${label}: ${plural(sizes[dataIndex], "review")}`,
            label: ({ dataset, raw }) => `${dataset.label}: ${percent(raw, 100)}`,
          },
        },
      },
    },
  });
  const subject = subjectOf() === "anything" && data.hasCategories ? "each category" : subjectOf();
  const within = view.group ? ` in the group ${isolated(view.group)}` : "";
  find("#unit").value = unit;
  find("#changes > .note").textContent = `The share of each ${unit}'s reviews${within} that ${VERBS[measureOf()]} ${subject}.`
    + (sizes.some((size, at) => size && isSmall(at)) ? ` Hollow points rest on under ${data.fewReviews} reviews.` : "")
    + (series.length > LINES_SHOWN ? " Press a name below the chart to show or hide its line." : "");
  drawPeriodTable(periods.list, series, sizes);
}

function drawPeriodTable(periods, series, sizes) {
  const heads = ["Reviews", ...series.map(({ name }) => name)].map((name) => element("th", "figure", name));
  const rows = periods.map(({ name, from, to }, at) => element("tr", "",
    element("td", "", choice("period", { from, to }, name)),
    element("td", "figure", sizes[at] < data.fewReviews && element("span", "tag", "small"), ` ${number(sizes[at])}`),
    ...series.map(({ counts, measure }) => element("td", "figure", sizes[at] ? percent(counts[at][measure], sizes[at]) : "–"))));
  find("#periods").replaceChildren(element("tr", "", element("th", "", "Period"), ...heads), ...rows);
}

function drawCosts() {
  const labels = data.costs.map(({ category }) => category.match(/\S.{0,19}(?=\s|$)|\S{1,20}/gu) ?? [""]);
  const lines = Math.min(3, Math.max(...labels.map((label) => label.length)));
  find("#costs .chart").style.height = `${4 + labels.length * (0.5 + lines)}rem`;
  const describe = ({ stars, low, high }) => `${stars.toFixed(2)} stars (${low.toFixed(2)} to ${high.toFixed(2)})`;
  return new Chart(find("#costs canvas"), {
    data: {
      labels,
      datasets: [
        { type: "line", data: data.costs.map(({ stars }) => stars), showLine: false, pointRadius: 5, backgroundColor: TONES.negative },
        { type: "bar", data: data.costs.map(({ low, high }) => [low, high]), barThickness: 6, backgroundColor: `${TONES.negative}66` },
      ],
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: { x: { title: { display: true, text: "Stars lost" } }, y: { grid: { display: false }, ticks: { autoSkip: false } } },
      plugins: {
        legend: { display: false },
        tooltip: {
          filter: ({ datasetIndex }) => datasetIndex === 0,
          callbacks: {
            title: ([point]) => data.costs[point?.dataIndex]?.category,
            label: ({ dataIndex }) => describe(data.costs[dataIndex]),
          },
        },
      },
    },
  });
}
