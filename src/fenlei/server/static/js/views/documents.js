// Documents: search them, tick some, and label those at once; or hunt for a rare category.

import { download, post } from "../api.js";
import { button, fill, h, onKeys } from "../dom.js";
import { withKeywords } from "../evidence.js";
import { action, attempt, busy, empty, failed, goTo, note, stillness, toast } from "../feedback.js";
import { save } from "../files.js";
import { toDocuments } from "../links.js";
import { categoryPicker } from "../picker.js";
import { categories, change, everyChange, follow, on, present, project, renamed } from "../project.js";
import { chance, language, named, say, t } from "../wording.js";
import openDocument from "./document.js";
import { DocumentList } from "./document-list.js";
import { amend, facets, filterChips, modeOf, queryInAddress, searchBox } from "./document-search.js";
import { offerRule } from "./rule-offer.js";

const OFFERED = 20; // of a rare category
const STEADY_MILLISECONDS = 800;
const MOST_TICKED = 10_000;

// These outlive the view: what U takes back, and for each category the documents that were not it.
const steps = [];
const passed = new Map();

on("change", undefined, () => {
  for (const [old, name] of renamed) if (passed.has(old)) passed.set(name, passed.get(old));
});

export default function documents(signal) {
  const [head, notes, state, bar] = ["row.found-head", "stack", "stack", "ticked.card"].map((spec) =>
    h(`div.${spec}`),
  );
  const [side, title] = [h("div.stack"), h("summary", t("documents.filters"))];
  const list = new DocumentList(signal, rowOf, markRow);
  const ticked = new Map(); // each key with the change that the list showed when it was ticked
  let [query, found, cursor, latest] = [queryInAddress(), null, -1, 0];
  let [chosen, picker, working, lastLabels, sideShown] = [new Set(), null, false, [], null];

  const seeking = () => modeOf(query) === "seek";
  const passedNow = () => passed.get(query.seek) ?? passed.set(query.seek, []).get(query.seek);
  function asked() {
    const { low = 0, high = 1, ...rest } = query;
    return { ...rest, low: Number(low), high: Number(high), passed: seeking() ? passedNow() : [] };
  }

  function set(changes, typed) {
    amend(changes, typed);
    query = queryInAddress();
    untick();
    list.seen.clear();
    cursor = -1;
    scrollTo(0, 0);
    load();
  }

  async function load() {
    const own = ++latest;
    const body = asked();
    const page = (part) => post("private/documents", { ...body, ...part });
    const part = seeking() ? { start: 0, count: OFFERED } : list.pageInSight;
    if (!found) fill(state, busy());
    list.element.ariaBusy = true;
    let [first, fault] = [null, null];
    try {
      if (!seeking() || query.seek.trim()) first = await page(part);
    } catch (error) {
      fault = error;
    }
    if (own !== latest || signal.aborted) return;
    list.element.ariaBusy = null;
    found = first;
    if (found && seeking()) [found.total, cursor] = [found.rows.length, 0];
    list.show(found ?? { total: 0, rows: [] }, part.start, page);
    draw(fault);
  }

  function draw(fault) {
    const isTypo = fault?.status === 422;
    const warnings = isTypo ? [fault.message] : (found?.warnings ?? []).map(say);
    fill(notes, warnings.map((each) => note("warning", each)));
    fill(state, fault ? !isTypo && failed(fault, load) : nothing());
    drawHead();
    drawBar();
    const { categories: given, labels, statuses, authors, values } = found ?? {};
    const about = JSON.stringify([query, given, labels, statuses, authors, values, project.overview.basis]);
    fill(title, t(seeking() ? "seek.title" : "documents.filters"));
    if (sideShown !== (sideShown = about))
      fill(side, seeking() ? h("p.hint", t("seek.about")) : found && facets(query, found, set));
  }

  function nothing() {
    const { pool, examples, audit } = project.overview;
    if (!(pool + examples + audit))
      return empty(t("documents.none"), t("documents.none_hint"), goTo("start", t("start.documents")));
    if (!found) return empty(t("seek.name"), t("seek.name_hint"));
    if (!found.total) return empty(t("documents.no_match"), t("documents.no_match_hint"));
    return list.total > list.length && h("p.hint", t("and_more", { n: list.total - list.length }));
  }

  function drawHead() {
    const some = found?.total > 0;
    const own = project.overview.categories.find(({ name }) => name === query.seek)?.examples ?? 0;
    const sought = { name: query.seek, n: own };
    const tally = own ? toDocuments({ label: query.seek }, t("seek.count", sought)) : t("seek.count", sought);
    fill(
      head,
      found && h("strong", { role: "status" }, seeking() ? tally : t("documents.count", { n: found.total })),
      filterChips(query, set),
      h("span.spacer"),
      steps.length > 0 && action(".small", [t("undo"), h("kbd", "U")], undo),
      some && button(".small", [t("documents.tick_seen"), h("kbd", "A")], tickSeen),
      some && found.condition && button(".small", t("offer.title"), offer),
      some && !seeking() && action(".small", t("documents.download"), () => saveSheet()),
    );
  }

  function drawBar() {
    bar.hidden = !ticked.size;
    const names = categories();
    const several = project.overview.multi_label;
    const about = JSON.stringify([names, several]);
    if (picker?.about !== about) {
      chosen = new Set(Array.from(chosen, present));
      const likely = picker?.order.map(present) ?? [];
      const own = { names, likely, chosen, keyed: true, onanswer: labelChosen, ontoggle: drawBar };
      picker = { ...categoryPicker(own), about, top: h("div.row"), confirm: h("span") };
      const none = button("", [t("reports.status.none"), h("kbd", "N")], () => labelChosen([]));
      fill(bar, picker.top, h("div.answers.compact", h("div.row", picker.confirm, none, picker.finder), picker.lists));
    }
    const rest = found?.condition && !seeking() ? found.total - ticked.size : 0;
    fill(
      picker.top,
      h("strong", t("documents.label_ticked", { n: ticked.size })),
      h("span.spacer"),
      rest > 0 && button(".small", t("documents.rule_for_rest", { n: rest }), offer),
      action(".small", t("documents.download_ticked"), () => saveSheet([...ticked.keys()])),
      button(".quiet.small", [t("documents.untick"), h("kbd", "Esc")], untick),
    );
    const confirm = () => labelChosen([...chosen]);
    const words = [t("review.confirm"), h("kbd", "Enter")];
    fill(picker.confirm, button(".primary", words, confirm, { disabled: !chosen.size })).hidden = !several;
  }

  function rowOf(row, place) {
    const { key, text, offsets, labels, by, audit, decision } = row;
    const guessed = decision && decision.source !== "correction";
    const isNews = guessed && (!labels || named(labels) !== named(decision.labels.toSorted()));
    const onclick = (event) => {
      if (event.target.closest("button") || getSelection().toString()) return;
      tickRange(event.shiftKey && cursor >= 0 ? cursor : place, place, !ticked.has(key));
      cursor = place;
      list.draw();
    };
    const keepFocus = (event) => (event.shiftKey || event.target.closest("button, input")) && event.preventDefault();
    return h(
      "li",
      { role: "option", onclick, onmousedown: keepFocus },
      h("span.box"),
      h("span.opening", { dir: "auto" }, withKeywords(text, offsets)),
      h(
        "span.said",
        labels && h(audit ? "span.tag.audit" : "span.tag.filed", { title: by }, `✓ ${named(labels)}`),
        isNews &&
          h(
            `span.tag${decision.status === "review" ? ".review" : ""}`,
            { title: t("review.guess") },
            `${named(decision.labels)} ${chance(decision.confidence)}`,
          ),
      ),
      h(
        "span.row.judge",
        button(".small.yes", t("seek.yes"), () => isOne(row)),
        button(".small", t("seek.no"), () => isNone(row)),
      ),
      button(".quiet.small.open", "⋯", () => open(row), {
        "title": t("documents.open"),
        "aria-label": t("documents.open"),
      }),
    );
  }

  function markRow(element, { key }, place) {
    element.ariaSelected = ticked.has(key);
    element.classList.toggle("cursor", place === cursor);
    element.querySelector(".judge").hidden = !seeking();
  }

  function tick(keys, wanted) {
    for (const key of keys) {
      if (!wanted) ticked.delete(key);
      else if (!ticked.has(key) && ticked.size < MOST_TICKED) ticked.set(key, found.change);
    }
    drawBar();
    list.draw();
  }

  function tickRange(from, to, wanted) {
    const places = Array.from({ length: Math.abs(to - from) + 1 }, (_, step) => Math.min(from, to) + step);
    tick(places.flatMap((place) => list.at(place)?.key ?? []), wanted);
  }

  /** Those that scrolled by and still match. */
  function tickSeen() {
    const keys = Array.from({ length: list.length }, (_, place) => list.at(place)?.key);
    tick(keys.filter((key) => list.seen.has(key)), true);
  }

  function untick() {
    chosen = new Set();
    picker &&= { ...picker, about: null };
    tick([...ticked.keys()], false);
  }

  /** No key counts until the list shows what the last one did. */
  async function alone(work) {
    if (working) return undefined;
    working = true;
    try {
      const result = await work();
      await load();
      return result;
    } finally {
      working = false;
      if (found?.change < everyChange()) load();
    }
  }

  const label = (keys, labels) =>
    alone(async () => {
      const since = Math.min(...keys.map((key) => ticked.get(key) ?? found.change));
      const result = await change("private/documents/label", { keys, labels, since });
      if (result.changed) steps.push({ change: result.change });
      lastLabels = labels;
      if (keys.every((key) => ticked.has(key))) untick();
      if (!seeking()) toast(t("documents.done", { n: result.count, name: named(labels) }));
      return result;
    });

  const targets = () => (ticked.size ? [...ticked.keys()] : seeking() ? [list.at(cursor)?.key ?? []].flat() : []);
  const labelChosen = (labels) => targets().length > 0 && attempt(null, () => label(targets(), labels));
  const open = ({ key }) => openDocument(key, (labels) => label([key], labels), seeking() ? [query.seek] : []);

  /** With several labels, a document must get all of its own. */
  const isOne = (row) =>
    project.overview.multi_label ? open(row) : attempt(null, () => label([row.key], [query.seek]));
  const isNone = ({ key }) =>
    alone(async () => {
      passedNow().push(key);
      steps.push({ among: passedNow() });
    });

  const undo = () =>
    alone(async () => {
      const step = steps.at(-1);
      try {
        if (step?.change) await change("private/documents/take-back", step);
      } catch (error) {
        if (error.status === 409) steps.pop(); // it was taken back elsewhere
        throw error;
      }
      steps.pop()?.among?.pop();
    });

  function offer() {
    const likely = lastLabels[0] ?? query.category ?? query.label ?? found.categories[0]?.[0];
    offerRule({ condition: found.condition, names: categories(), likely });
  }

  async function saveSheet(keys = null) {
    const body = { ...(keys ? { match: query.match ?? "", keys } : asked()), language };
    save(await download("private/documents/sheet", body), `${project.overview.name.replace(/\.\w+$/, "")}-found.xlsx`);
    toast(t("use.round_trip"));
  }

  function move(step, ticking) {
    const from = cursor;
    cursor = Math.max(Math.min(cursor + step, list.length - 1), 0);
    if (ticking) tickRange(from < 0 ? cursor : from, cursor, true);
    list.reveal(cursor);
  }

  const STEPS = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
  function press(key, { shiftKey }) {
    const row = list.at(cursor);
    const several = project.overview.multi_label;
    if (key === "/") box.querySelector("input[type=search]").select();
    else if (key === "u") attempt(null, undo);
    else if (!found?.total) return false;
    else if (key in STEPS) move(STEPS[key], shiftKey);
    else if (key === "a") tickSeen();
    else if (key === "escape") untick();
    else if (key === "x" || (key === " " && row)) row ? tick([row.key], !ticked.has(row.key)) : move(1, true);
    else if (key === "enter" && ticked.size && several) chosen.size && labelChosen([...chosen]);
    else if (key === "enter" && seeking()) ticked.size ? labelChosen([query.seek]) : isOne(row);
    else if (key === "s" && seeking()) isNone(row);
    else if ((key === "o" || key === "enter") && row) open(row);
    else if (key === "n") labelChosen([]);
    else if (key === "c" && ticked.size) picker.finder.firstChild.focus();
    else return ticked.size > 0 && picker.press(key);
    return true;
  }
  onKeys(signal, press, Object.keys(STEPS));

  const box = searchBox(set);
  const leftAlone = stillness(list.element, STEADY_MILLISECONDS);
  on("change", signal, () => {
    const names = ["category", "label", "seek"].filter((name) => renamed.has(query[name]));
    if (!renamed.size) return;
    amend(Object.fromEntries(names.map((name) => [name, present(query[name])])), true);
    [query, lastLabels] = [queryInAddress(), lastLabels.map(present)];
    drawBar();
  });
  follow(signal, everyChange, async () => {
    if (working) return;
    await leftAlone();
    if (!signal.aborted) load();
  });
  bar.hidden = true;
  load();
  const filters = h("details", { open: matchMedia("(min-width: 901px)").matches });
  return [
    box,
    h("section.stack.results", head, notes, list.element, state, bar),
    h("aside.card", fill(filters, title, side)),
  ];
}
