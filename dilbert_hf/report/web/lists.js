// The ranked lists: categories with their reasons, terms, and groups.

const HEADS = { all: "mention", negative: "complain", positive: "praise", neutral: "neutral" };

const VAGUE_NOTES = { overall: "verdicts on the whole", other: "fits no category", "(none)": "has no category" };

const columnsShown = () => (view.sentiment ? [view.sentiment] : data.hasSentiment ? ["negative", "all"] : ["all"]);

/** Ties go by name, as in the findings. */
function ranked(counts, measure, nameOfKey) {
  return counts.filter((each) => each[measureOf()])
    .sort((a, b) => b[measure] - a[measure] || (nameOfKey(a.key) < nameOfKey(b.key) ? -1 : 1));
}

/** `scale` is the number of reviews that would fill the bar. */
function bar(name, counts, scale, change, remark) {
  const track = element("span", "track");
  const parts = view.sentiment
    ? { [view.sentiment]: counts[view.sentiment] }
    : { negative: counts.negative, neutral: counts.all - counts.negative - counts.pleased, positive: counts.pleased };
  for (const [tone, count] of Object.entries(parts)) {
    track.appendChild(element("span", tone)).style.width = `${Math.min(100, (100 * count) / scale)}%`;
  }
  const figures = columnsShown().map((measure) =>
    element("span", "figure", number(counts[measure]), " ", element("small", "", percent(counts[measure], counts.of))));
  const made = choice("bar", change, element("span", "name", element("bdi", "", name), ...remark ?? []), track, ...figures);
  made.title = `Of ${plural(counts.of, "review")}, ${number(counts.all)} mention it`
    + (data.hasSentiment ? `, ${number(counts.negative)} complain and ${number(counts.positive)} praise` : "");
  return made;
}

function fillList(id, items, rowOf, usualCount, note) {
  const count = isPrinting && id !== "terms" ? Infinity : shown[id] ?? usualCount;
  const heads = element("div", "heads", ...columnsShown().map((measure) => element("span", "figure", HEADS[measure])));
  const rows = items.length ? [heads, ...items.slice(0, count).map(rowOf)] : [element("p", "", "Nothing matches.")];
  if (items.length > count) {
    const showMore = () => { shown[id] = count + 50; draw(); };
    rows.push(button(`more ${id}`, "more", showMore, `Show more (${number(items.length - count)} left)`),
      element("p", "note printed", `${number(items.length - count)} more are not printed.`));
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
  const categoryOf = (key) => nameOf("category", key);
  const categories = ranked(counts.slice(1), measure, categoryOf).sort((a, b) => isVague(categoryOf(a.key)) - isVague(categoryOf(b.key)));
  const longest = Math.max(...categories.map((each) => each[measureOf()]));
  const explained = data.hasReasons && tally(selection, counts.length, { byKind: data.category.map((own, kind) => (data.reason[kind] ? own : 0)) });

  const details = {};
  const detailsOf = (level, category) => {
    const { list, ofKind } = data.pairs[level];
    const labelOf = (key) => nameOf(level, list[key].name);
    details[level] ??= ranked(tally(selection, list.length, { byKind: ofKind }).filter((each) => each[measure]), measure, labelOf);
    const name = categoryOf(category);
    const most = view.category === name ? 24 : data.hasReasons && level === "reason" ? 12 : 6;
    return details[level].filter(({ key }) => list[key].category === category && list[key].name).slice(0, most).map((each) => {
      const change = { category: name, reason: "", term: "", [level]: labelOf(each.key), sentiment: measure === "all" ? "" : measure };
      return choice(level, change, element("bdi", "", labelOf(each.key)), " ", element("small", "", number(each[measure])));
    });
  };
  const rowOf = (each) => {
    const name = categoryOf(each.key);
    const reasons = detailsOf("reason", each.key);
    const unexplained = explained && (reasons.length || !isVague(name)) && each[measure] - explained[each.key][measure];
    return element("div", "category",
      bar(name, each, longest, { category: name, reason: "", term: "" }, isVague(name) ? [" ", element("span", "note", VAGUE_NOTES[name])] : []),
      element("div", "reasons", ...(reasons.length ? reasons : detailsOf("term", each.key)),
        unexplained > 0 && element("span", "note", `no reason found in ${percent(unexplained, each[measure])}`)));
  };
  const what = data.hasReasons ? "reasons, or else the terms," : data.about.reason.total ? "commonest wordings" : "terms";
  const who = { all: "those reviews", negative: "those who complain", positive: "those who praise", neutral: "those who are neutral" };
  fillList("why", categories, rowOf, 20, `Reviews, and their share of ${wholeOf(counts[0].of)}.`
    + `${data.hasText ? ` Under each category are the ${what} of ${who[measure]}.` : ""}${leftOut("category", "categories")}`);
}

function drawTerms() {
  find("#terms").hidden = !data.about.term.total;
  const counts = tally(without("term"), data.about.term.names.length, { byKind: data.term });
  const terms = ranked(counts.slice(1), measureOf(), (key) => nameOf("term", key));
  const rowOf = (each) => bar(nameOf("term", each.key), each, terms[0][measureOf()], { term: nameOf("term", each.key) });
  const within = subjectOf(["reason", "category"]);
  find("#terms h2").textContent = within === "anything" ? "Terms" : `Terms for ${within}`;
  fillList("terms", terms, rowOf, 12, `Reviews, and their share of ${wholeOf(counts[0].of)}.${leftOut("term", "terms")}`);
}

function drawGroups() {
  const groups = tally(without("group"), data.about.group.names.length, { byReview: data.group }).slice(1).filter(({ of }) => of);
  if (!data.groupsAreMonths) groups.sort((a, b) => b.of - a.of);
  const [measure] = columnsShown();
  const large = groups.filter(({ of }) => of >= data.fewReviews);
  const longest = Math.max(...(large.length ? large : groups).map((each) => each[measureOf()] / each.of)) || 1;
  const [hits, total] = [measure, "of"].map((key) => sum(groups.map((each) => each[key])));
  const rowOf = (each) => {
    const isSmall = each.of < data.fewReviews;
    const standsOut = !isSmall && each.of < total
      && pValue(each[measure], each.of, hits - each[measure], total - each.of) * large.length < data.comparing.alarm;
    const tag = isSmall ? "small" : standsOut && (each[measure] / each.of > hits / total ? "▲ higher" : "▽ lower");
    const remark = [" ", element("span", "note", `(${plural(each.of, "review")})`), " ", tag && element("span", "tag", tag)];
    const name = nameOf("group", each.key);
    const made = bar(name, each, longest * each.of, { group: name }, remark);
    made.classList.toggle("small", isSmall);
    return made;
  };
  find("#groups").hidden = false;
  find("#groups h2").textContent = `Reviews that ${VERBS[measure]} ${subjectOf()}, by ${find("[data-view=group]").ariaLabel}`;
  fillList("groups", groups, rowOf, data.groupsAreMonths ? Infinity : 15, "Reviews, and their share of the group's own reviews."
    + ` A group is marked as higher or lower if it differs from the rest by more than chance explains.${leftOut("group", "groups")}`);
}
