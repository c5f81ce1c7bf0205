// The ranked lists: categories with their reasons, terms, and groups.

const HEADS = { all: "mention", negative: "complain", positive: "praise", neutral: "neutral" };

const columnsShown = () => (view.sentiment ? [view.sentiment] : data.hasSentiment ? ["negative", "all"] : ["all"]);

function ranked(counts, measure) {
  return counts.filter((each) => each[measureOf()]).sort((a, b) => b[measure] - a[measure] || b.all - a.all);
}

/** `scale` is the number of reviews that would fill the bar. */
function bar(name, counts, scale, change, remark) {
  const track = element("span", "track");
  const parts = view.sentiment
    ? { [view.sentiment]: counts[view.sentiment] }
    : { negative: counts.negative, neutral: counts.all - counts.negative - counts.pleased, positive: counts.pleased };
  for (const [tone, count] of Object.entries(parts)) {
    track.appendChild(element("span", tone)).style.width = `${(100 * count) / scale}%`;
  }
  const figures = columnsShown().map((measure) =>
    element("span", "figure", number(counts[measure]), " ", element("small", "", percent(counts[measure], counts.of))));
  const made = choice("bar", change, element("span", "name", element("bdi", "", name), ...remark ?? []), track, ...figures);
  made.title = `Of ${plural(counts.of, "review")}, ${number(counts.all)} mention it`
    + (data.hasSentiment ? `, ${number(counts.negative)} complain and ${number(counts.positive)} praise` : "");
  return made;
}

function fillList(id, items, rowOf, usualCount, note) {
  const count = shown[id] ?? usualCount;
  const heads = element("div", "heads", ...columnsShown().map((measure) => element("span", "figure", HEADS[measure])));
  const rows = items.length ? [heads, ...items.slice(0, count).map(rowOf)] : [element("p", "", "Nothing matches.")];
  if (items.length > count) {
    const showMore = () => { shown[id] = count + 50; draw(); };
    rows.push(button(`more ${id}`, "more", showMore, `Show more (${number(items.length - count)} left)`));
  }
  find(`#${id} .rows`).replaceChildren(...rows);
  find(`#${id} > .note`).textContent = note;
}

function leftOut(level, nouns) {
  const { names, total } = data.about[level];
  return names.length < total ? ` The page names ${number(names.length)} of ${number(total)} ${nouns}; the CSV has all.` : "";
}

function drawCategories() {
  find("#why").hidden = !data.hasCategories && !data.about.reason.total;
  const selection = without("category", "term", "reason");
  const [measure] = columnsShown();
  const counts = tally(selection, data.about.category.names.length, { byKind: data.category });
  const categories = ranked(counts.slice(1), measure);
  const longest = Math.max(...categories.map((each) => each[measureOf()]));

  const details = {};
  const detailsOf = (level, category) => {
    const { list, ofKind } = data.pairs[level];
    details[level] ??= ranked(tally(selection, list.length, { byKind: ofKind }).filter((each) => each[measure]), measure);
    const own = details[level].filter(({ key }) => list[key].category === category && list[key].name);
    const name = nameOf("category", category);
    return own.slice(0, view.category === name ? 24 : 6).map((each) => {
      const label = nameOf(level, list[each.key].name);
      const change = { category: name, reason: "", term: "", [level]: label, sentiment: measure === "all" ? "" : measure };
      return choice(level, change, element("bdi", "", label), " ", element("small", "", number(each[measure])));
    });
  };
  const rowOf = (each) => {
    const name = nameOf("category", each.key);
    const reasons = detailsOf("reason", each.key);
    return element("div", "category",
      bar(name, each, longest, { category: name, reason: "", term: "" }),
      element("div", "reasons", ...(reasons.length ? reasons : detailsOf("term", each.key))));
  };
  const what = data.about.reason.total ? "reasons given by" : "terms named by";
  const who = { all: "those reviews", negative: "those who complain", positive: "those who praise", neutral: "those who are neutral" };
  fillList("why", categories, rowOf, 20, `Reviews, and their share of ${wholeOf(counts[0].of)}.`
    + ` Under each category are the ${what} ${who[measure]}.${leftOut("category", "categories")}`);
}

function drawTerms() {
  const counts = tally(without("term"), data.about.term.names.length, { byKind: data.term });
  const terms = ranked(counts.slice(1), measureOf());
  const rowOf = (each) => bar(nameOf("term", each.key), each, terms[0][measureOf()], { term: nameOf("term", each.key) });
  const within = subjectOf(["reason", "category"]);
  find("#terms h2").textContent = within === "anything" ? "Terms" : `Terms for ${within}`;
  fillList("terms", terms, rowOf, 12, `Reviews, and their share of ${wholeOf(counts[0].of)}.${leftOut("term", "terms")}`);
}

function drawGroups() {
  const groups = tally(without("group"), data.about.group.names.length, { byReview: data.group }).slice(1).filter(({ of }) => of);
  const longest = Math.max(...groups.map((each) => each[measureOf()] / each.of)) || 1;
  const rowOf = (each) => {
    const isSmall = each.of < data.fewReviews;
    const remark = [" ", element("span", "note", `(${plural(each.of, "review")})`), " ", isSmall && element("span", "tag", "small")];
    const name = nameOf("group", each.key);
    const made = bar(name, each, longest * each.of, { group: name }, remark);
    made.classList.toggle("small", isSmall);
    return made;
  };
  find("#groups").hidden = false;
  find("#groups h2").textContent = `Reviews that ${VERBS[measureOf()]} ${subjectOf()}, by ${find("#group").ariaLabel}`;
  fillList("groups", groups, rowOf, data.groupsAreMonths ? Infinity : 30,
    `Reviews, and their share of the group's own reviews.${leftOut("group", "groups")}`);
}
