// Two periods or groups side by side, by the methods of comparison.py.

const sum = (values) => values.reduce((a, b) => a + b, 0);
const signed = (value, digits) => (Number(value.toFixed(digits)) ? `${value > 0 ? "+" : "−"}` : "") + Math.abs(value).toFixed(digits);
const logFactorials = [0];

function logChoose(n, k) {
  while (logFactorials.length <= n) logFactorials.push(logFactorials.at(-1) + Math.log(logFactorials.length));
  return logFactorials[n] - logFactorials[k] - logFactorials[n - k];
}

/** Fisher's exact test, as twice the smaller tail. */
function pValue(hits, size, otherHits, otherSize) {
  if (hits / size > otherHits / otherSize) return pValue(otherHits, otherSize, hits, size);
  const all = hits + otherHits;
  let tail = 0;
  for (let k = Math.max(0, all - otherSize); k <= hits; k++) {
    tail += Math.exp(logChoose(size, k) + logChoose(otherSize, all - k) - logChoose(size + otherSize, all));
  }
  return 2 * tail;
}

/** The second share less the first, with Newcombe's interval, which joins the shares' own by Wilson. */
function gapOf(...sides) {
  const { z } = data.comparing;
  const [a, b] = sides.map(({ negative, of }) => {
    const share = negative / of;
    const middle = (negative + z * z / 2) / (of + z * z);
    const margin = z * Math.sqrt(negative * (1 - share) + z * z / 4) / (of + z * z);
    return { share, below: share - middle + margin, above: middle + margin - share };
  });
  const gap = b.share - a.share;
  return { gap, low: gap - Math.hypot(b.below, a.above), high: gap + Math.hypot(b.above, a.below) };
}

/** Whether the gap within groups is clearly under half of the whole. `cells` has A and B of each group in turn. */
function isMix(cells, gap) {
  let [weight, within] = [0, 0];
  for (let at = 1; at < cells.length; at += 2) {
    const [a, b] = [cells[at], cells[at + 1]];
    weight += (a.of * b.of) / (a.of + b.of || 1);
    within += (b.negative * a.of - a.negative * b.of) / (a.of + b.of || 1);
  }
  const share = sum(cells.slice(1).map(({ negative }) => negative)) / sum(cells.slice(1).map(({ of }) => of));
  within /= weight;
  return Math.abs(gap) / 2 > Math.sign(gap) * within && Math.abs(gap - within) > 2 * Math.sqrt((share * (1 - share)) / weight);
}

/** What the reader chose, or else before and since the findings' turning point, or else the first group and the rest. */
function sidesShown() {
  const { since } = data.comparing;
  if (SIDE_KEYS.some((key) => view[key])) return {};
  return since ? { a_to: isoOf(dayOf(since) - 1), b_from: since } : { b_group: data.about.group?.names[0] };
}

/** Each side's limits, and for each review 1, 2, or 0 if it is on neither. */
function chosenSides() {
  const chosen = { ...view, ...sidesShown() };
  const limits = ["a", "b"].map((side) => Object.fromEntries(["group", "from", "to"].map((key) => [key, chosen[`${side}_${key}`]])));
  const fits = limits.map((each) => selectionOf(each).counts).map((counts) => data.rows.map((_, review) => counts(review)));
  const smaller = sum(fits[0]) <= sum(fits[1]) ? 1 : 2;
  const byReview = fits[0].map((isInA, review) => (isInA && fits[1][review] ? smaller : isInA + 2 * fits[1][review]));
  return { limits, byReview, fitting: fits.map(sum) };
}

function drawComparison() {
  const key = JSON.stringify(SIDE_KEYS.map((each) => view[each]));
  if (find("#compare").dataset.drawn === key) return;
  find("#compare").dataset.drawn = key;
  const { limits, byReview, fitting } = chosenSides();
  const sizes = tally(selectionOf({}), 2, { byReview }).slice(1).map(({ of }) => of);
  const ratings = data.stars && averageRatings(() => true, 2, byReview).slice(1);
  const isRated = ratings?.every(({ of }) => of);
  const described = sizes.map((size, at) => `${"AB"[at]} is the ${plural(size, size < fitting[at] ? "other review" : "review")}`
    + `${limitsOf(limits[at]) && " "}${limitsOf(limits[at])}${isRated ? `, rated ${ratings[at].average.toFixed(2)} on average` : ""}.`);
  find("#sides").textContent = `${described.join(" ")}${sizes.every(Boolean) ? "" : " Choose two sides that both have reviews."}`;
  if (!sizes.every(Boolean)) return find("#gaps").replaceChildren();

  const { names } = data.about.category;
  const countsIn = (isKept) => [1, 2].map((side) =>
    tally({ ...selectionOf({}), counts: (review) => byReview[review] === side && isKept(review) }, names.length, { byKind: data.category }));
  const [counts, rated] = [countsIn(() => true), isRated && countsIn((review) => data.rating[review])];
  const byCell = data.group && !data.groupsAreMonths && byReview.map((side, review) => side && 2 * data.group[review] - 2 + side);
  const rows = data.leading.filter((name) => names.includes(name)).map((name) => {
    const [a, b] = counts.map((side) => side[names.indexOf(name) + 1]);
    const row = { name, a, b, ...gapOf(a, b), isSure: pValue(a.negative, a.of, b.negative, b.of) * data.comparing.tested < data.comparing.alarm };
    row.isMix = row.isSure && byCell && isMix(tally(selectionOf({ category: name }), 2 * data.about.group.names.length, { byReview: byCell }), row.gap);
    if (rated && Object.hasOwn(data.costs, name)) row.part = -data.costs[name] * gapOf(...rated.map((side) => side[a.key])).gap;
    return row;
  }).sort((x, y) => Math.abs(y.gap) - Math.abs(x.gap));
  // Only a side that lost no reviews to the other is a selection that can be linked to.
  drawGaps(rows, limits.map((each, at) => sizes[at] === fitting[at] && each), isRated ? ratings[1].average - ratings[0].average : null);
}

function drawGaps(rows, limits, ratingGap) {
  const [least, most] = [Math.min(0, ...rows.map(({ low }) => low)), Math.max(0, ...rows.map(({ high }) => high))];
  const ofRating = (...cells) => (ratingGap === null ? [] : cells);
  const rowOf = ({ name, a, b, gap, low, high, isSure, isMix, part }) => {
    const picture = element("td", `interval ${isSure ? (gap > 0 ? "negative" : "positive") : "neutral"}`);
    for (const [edge, value] of Object.entries({ zero: 0, low, at: gap, high })) picture.style.setProperty(`--${edge}`, `${(100 * (value - least)) / (most - least)}%`);
    const shares = [a, b].map(({ negative, of }, at) => {
      const chosen = Object.entries({ ...view, ...sidesShown(), ...limits[at], category: name, reason: "", term: "", search: "", lowest: "", highest: "", sentiment: "negative" });
      const href = `#${new URLSearchParams(chosen.filter(([, value]) => value))}`;
      return figure("AB"[at], limits[at] ? Object.assign(element("a", "", percent(negative, of)), { href }) : percent(negative, of));
    });
    const verdict = isMix ? "mix of groups" : isSure ? "more than chance" : "may be chance";
    return element("tr", "",
      element("td", "", element("bdi", "", name), " ", element("span", isSure ? "tag sure" : "tag", verdict)), ...shares, picture,
      figure("gap", signed(100 * gap, 1), " ", element("span", "note", `(${signed(100 * low, 1)} to ${signed(100 * high, 1)})`)),
      ...ofRating(figure("rating", part === undefined ? "–" : signed(part, 2))));
  };
  const total = (name, value) => element("tr", "", Object.assign(element("td", "", name), { colSpan: 5 }), figure("rating", signed(value, 2)));
  const heads = ["A", "B", "", "Gap", ...ofRating("Part in the rating's gap")].map((head) => element("th", "figure", head));
  find("#gaps").replaceChildren(
    element("thead", "", element("tr", "", element("th", "", "Complaint about"), ...heads)),
    element("tbody", "", ...rows.map(rowOf), ...ofRating(total("The remainder: unnamed complaints, praise and all else", ratingGap - sum(rows.map(({ part }) => part ?? 0))))),
    element("tfoot", "", ...ofRating(total("The whole gap in the average rating", ratingGap ?? 0))));
}
