// The selection as a CSV, with a row for each review, and as safe in a spreadsheet as writing.py makes one.

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;

function csvCell(value) {
  const text = String(value ?? "");
  const isFormula = FORMULA.test(text) && !/^[+-]?\d+(\.\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function csvOf(quotes, found) {
  const distinct = (values, between = "; ") => [...new Set(values)].filter(Boolean).join(between);
  const lines = quotes.map(({ held, rows }) => {
    const { review, id, text } = held;
    const excerpts = (rows.length ? rows : [undefined]).map((row) => excerptOf(held, row, found)).sort((a, b) => a.from - b.from);
    const named = (level) => distinct(rows.map((row) => nameOf(level, data[level][data.kind[row]])));
    return [
      id, data.day?.[review] ? isoOf(data.day[review]) : "", data.rating?.[review] ? data.stars[review] : "",
      data.group && nameOf("group", data.group[review]), named("category"), distinct(rows.map(sentimentOf)), named("reason"),
      distinct(excerpts.map(({ from, to }) => text.slice(from, to)), " … "),
    ];
  });
  const header = ["id", "date", "rating", "group", "category", "sentiment", "reason", "quote"];
  return `\ufeff${[header, ...lines].map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("")}`;
}

function offerDownload(selection, quotes, matching) {
  const save = () => {
    const inOrder = quotes.toSorted((a, b) => a.held.review - b.held.review);
    const href = URL.createObjectURL(new Blob([csvOf(inOrder, selection.found)], { type: "text/csv" }));
    Object.assign(element("a", ""), { href, download: "reviews-selected.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const what = quotes.length < matching ? `the ${number(quotes.length)} that have text here` : "CSV";
  Object.assign(find("#download"), { hidden: !quotes.length, textContent: `Download ${what}`, onclick: save });
}
