// Every figure on the page is a number of reviews, counted here.

const DAY = 86_400_000;
const dayOf = (iso) => Date.parse(iso) / DAY;
const isoOf = (day) => new Date(day * DAY).toISOString().slice(0, 10);

/** A test of a review's value, where either bound may be missing. An undated review has the day 0. */
function within(values, low, high) {
  if (!values || !(low || high)) return () => true;
  const [least, most] = [low ? Number(low) : values === data.day ? 1 : -Infinity, high ? Number(high) : Infinity];
  return (review) => least <= values[review] && values[review] <= most;
}

/** A view as tests: `counts(review)` for what a share is a share of, `matches(row)` for its part. */
function selectionOf(view) {
  const [category, term, reason, group] = ["category", "term", "reason", "group"].map((level) =>
    (view[level] ? data.about[level]?.names.indexOf(view[level]) + 1 || -1 : 0));
  const found = view.search?.trim() ? search(view.search) : null;
  const isInPeriod = within(data.day, view.from && dayOf(view.from), view.to && dayOf(view.to));
  const isRatedSo = within(data.stars, view.lowest, view.highest);
  const isWanted = data.category.map((own, kind) =>
    (!category || own === category) && (!term || data.term[kind] === term) && (!reason || data.reason[kind] === reason));
  return {
    found,
    counts: (review) => (!group || data.group?.[review] === group)
      && isInPeriod(review) && isRatedSo(review)
      && (!found || data.isSampled[review]),
    matches: (row) => isWanted[data.kind[row]] && (!found || found.rows[row]),
    // A word may stand where the model found nothing.
    matchesByText: (review) => found && !category && !term && !reason && found.reviews[review],
  };
}

/**
 * For each key from 0 to `size`, the reviews that match: `all`, and those with each sentiment.
 * `pleased` praise and do not complain. Keys come `byKind`, or `byReview`, which also gives `of`.
 */
function tally(selection, size, { byKind, byReview }) {
  const [of, all, positive, negative, neutral, pleased, seen] = Array.from({ length: 7 }, () => new Int32Array(size + 1));
  const keys = [];
  const see = (key, sentiment) => {
    if (!seen[key]) keys.push(key);
    seen[key] |= 1 << sentiment;
  };
  let total = 0;
  for (let review = 0; review < data.counted; review++) {
    if (!selection.counts(review)) continue;
    total++;
    const own = byReview?.[review] ?? 0;
    if (!byKind) of[own]++;
    if (!byKind && selection.matchesByText(review)) see(own, 0);
    for (let row = data.first[review]; row < data.first[review + 1]; row++) {
      if (selection.matches(row)) see(byKind ? byKind[data.kind[row]] : own, data.sentiment[data.kind[row]]);
    }
    while (keys.length) {
      const key = keys.pop();
      const praises = (seen[key] >> SENTIMENT.positive) & 1;
      const complains = (seen[key] >> SENTIMENT.negative) & 1;
      all[key]++;
      positive[key] += praises;
      negative[key] += complains;
      neutral[key] += (seen[key] >> SENTIMENT.neutral) & 1;
      pleased[key] += praises & ~complains;
      seen[key] = 0;
    }
  }
  return Array.from(all, (_, key) => ({
    key, of: byKind ? total : of[key],
    all: all[key], positive: positive[key], negative: negative[key], neutral: neutral[key], pleased: pleased[key],
  }));
}

/** For each key from 0 to `size`, the average rating of the reviews that `counts`, and their number. */
function averageRatings(counts, size, byReview) {
  const found = Array.from({ length: size + 1 }, () => ({ sum: 0, of: 0 }));
  data.stars.forEach((stars, review) => {
    if (Number.isNaN(stars) || !counts(review)) return;
    found[byReview[review]].sum += stars;
    found[byReview[review]].of++;
  });
  return found.map(({ sum, of }) => ({ average: sum / of, of }));
}

const monthsOf = (day) => new Date(day * DAY).getUTCFullYear() * 12 + new Date(day * DAY).getUTCMonth();
const inMonths = (length, name) => ({
  of: (day) => Math.floor(monthsOf(day) / length), start: (period) => Date.UTC(Math.floor((period * length) / 12), (period * length) % 12) / DAY, name,
});
const UNITS = {
  day: { of: (day) => day, start: (period) => period, name: (iso) => iso },
  week: { of: (day) => Math.floor((day + 3) / 7), start: (period) => 7 * period - 3, name: (iso) => iso },
  month: inMonths(1, (iso) => iso.slice(0, 7)),
  quarter: inMonths(3, (iso) => `${iso.slice(0, 4)} Q${Math.ceil(iso.slice(5, 7) / 3)}`),
  year: inMonths(12, (iso) => iso.slice(0, 4)),
};

/** Every period from the first review to the last, numbered from 1, and each review's number. */
function periodsBy(unit) {
  const { of, start, name } = UNITS[unit];
  if (UNITS[unit].periods) return UNITS[unit].periods;
  const days = [...new Set(data.day)].filter(Boolean).sort((a, b) => a - b);
  const first = of(days[0]);
  const numbers = new Map(days.map((day) => [day, of(day) - first + 1]));
  const list = Array.from({ length: numbers.get(days.at(-1)) ?? 0 }, (_, at) => {
    const from = isoOf(start(first + at));
    return { name: name(from), from, to: isoOf(start(first + at + 1) - 1) };
  });
  return (UNITS[unit].periods = { list, byReview: data.day.map((day) => numbers.get(day) ?? 0) });
}

/** The units that can be drawn, and the shortest whose periods are large enough to read. */
function chooseUnits() {
  const offered = Object.keys(UNITS).filter((unit) => periodsBy(unit).list.length <= 1600);
  const lengths = offered.map((unit) => periodsBy(unit).list.length);
  const isClear = (at) => lengths[at] <= 130 && data.counted / lengths[at] >= 100;
  const usual = offered.find((_, at) => isClear(at) || lengths[at + 1] < Math.min(4, lengths[at])) ?? offered.at(-1);
  return { offered, usual };
}
