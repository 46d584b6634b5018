// The search box and the filters. The query lives in the address.

import { afterTyping, button, field, fill, form, h, meter, select } from "../dom.js";
import { addressOf } from "../links.js";
import { nameBox } from "../names.js";
import { project } from "../project.js";
import { shownPath } from "../tree.js";
import { number, percent, t } from "../wording.js";

const NAMES = "match like like_key seek category label status low high by among column value".split(" ");
const AMONG = ["pool", "examples", "audit", "machine"];
const BANDS = [[0, 0.5], [0.5, 0.8], [0.8, 0.95], [0.95, 1]];
const FEW_COUNTS = 12;

export const queryInAddress = () =>
  Object.fromEntries(
    [...new URLSearchParams(location.hash.split("?").slice(1).join("?"))].filter(([name]) =>
      NAMES.includes(name),
    ),
  );

/** Typing amends the address; a choice makes a new one, for the browser's Back. */
export function amend(changes, typed = false) {
  history[typed ? "replaceState" : "pushState"](null, "", addressOf({ ...queryInAddress(), ...changes }));
}

export function modeOf(query) {
  if ("seek" in query) return "seek";
  return "like" in query || "like_key" in query ? "like" : "match";
}

/** `set(changes, typed)` changes the query and searches. */
export function searchBox(set) {
  const element = h("div.search-box");
  function draw() {
    const query = queryInAddress();
    const mode = modeOf(query);
    const name = mode === "match" ? "match" : "like";
    const words = h("input", {
      "type": "search",
      "value": query[name] ?? "",
      "placeholder": t(query.like_key ? "documents.like_one" : `documents.hint.${mode}`),
      "aria-label": t(`documents.hint.${mode}`),
      "enterkeyhint": "search",
    });
    const category = h("input", {
      "value": query.seek ?? "",
      "placeholder": t("seek.category"),
      "aria-label": t("seek.category"),
    });
    const sought = mode === "seek" && nameBox(category);
    function search() {
      const changes = { [name]: words.value, ...(sought && { seek: sought.value() }) };
      const now = queryInAddress();
      if (element.contains(words) && Object.keys(changes).some((each) => (now[each] ?? "") !== changes[each]))
        set({ ...changes, like_key: null }, true);
    }
    for (const input of [words, category]) input.addEventListener("input", afterTyping(search));
    const tab = (own) => {
      const choose = () => {
        const text = words.value;
        set({
          like_key: null,
          match: own === "match" ? text : null,
          like: own === "match" ? null : text,
          seek: own === "seek" ? (query.seek ?? query.category ?? query.label ?? "") : null,
          ...(own === "seek" && { category: null, label: null, among: null, by: null }),
        });
        draw().querySelector("input").focus();
      };
      return button("", t(`documents.mode.${own}`), choose, { "aria-pressed": own === mode });
    };
    const submit = () => {
      search();
      document.activeElement.blur(); // the keys are now the list's
    };
    return fill(
      element,
      h("div.segments", ["match", "like", "seek"].map(tab)),
      form(".row", submit, sought && sought.element, words, h("button", t("documents.search"))),
    );
  }
  return draw();
}

const categoryName = (name) => (name ? shownPath(name) : t("reports.status.none"));
const band = (low, high) => `${percent(Number(low ?? 0))}–${percent(Number(high ?? 1))}`;

/** Each filter that is on, to take it off. */
export function filterChips(query, set) {
  const chip = (title, value, ...names) =>
    button(".chip", [h("small", t(title)), value, h("small", "×")], () =>
      set(Object.fromEntries(names.map((name) => [name, null]))),
    );
  const { category, label, status, low, high, by, among, column, value, match } = query;
  return [
    match && modeOf(query) !== "match" && chip("documents.mode.match", match, "match"),
    among && chip("documents.within", t(`documents.among.${among}`), "among"),
    category != null && chip("documents.by_model", categoryName(category), "category"),
    label != null && chip("documents.by_label", categoryName(label), "label"),
    status && chip("documents.status", t(`reports.status.${status}`), "status"),
    (low || high) && chip("documents.confidence", band(low, high), "low", "high"),
    by && chip("author.by", by, "by"),
    column && value && chip("documents.column", `${column} = ${value}`, "column", "value"),
  ].filter(Boolean);
}

const unfolded = new Set();

/** The matches' counts, each of which narrows the search, and the other filters. */
export function facets(query, found, set) {
  function counts(title, name, pairs, worded) {
    const most = Math.max(...pairs.map(([, count]) => count), 1);
    const row = ([value, count]) =>
      button(
        ".facet",
        [h("span", worded(value)), h("span.figure", number(count)), meter(count / most)],
        () => set({ [name]: query[name] === value ? null : value }),
        { "aria-pressed": query[name] === value, "title": worded(value) },
      );
    const list = h("div.facets");
    function draw() {
      const shown = unfolded.has(name) ? pairs : pairs.slice(0, FEW_COUNTS);
      const unfold = () => unfolded.add(name) && draw();
      const more = pairs.length - shown.length;
      return fill(list, shown.map(row), more > 0 && button(".quiet.small", t("and_more", { n: more }), unfold));
    }
    return pairs.length > 0 && h("section", { "data-facet": name }, h("h3", t(title)), draw());
  }
  const choice = (title, name, options, changes = (value) => ({ [name]: value || null })) => {
    const control = select([["", t("documents.any")], ...options], query[name] ?? "", () =>
      set(changes(control.value)),
    );
    return options.length > 0 && field(t(title), control);
  };
  const kinds = [...new Set([...AMONG, query.among ?? AMONG[0]])];
  const bands = project.overview.has_model ? BANDS.map((ends) => [ends[1], band(...ends)]) : [];
  const banded = (high) => {
    const [low] = BANDS.find((ends) => String(ends[1]) === high) ?? [];
    return { low: low ?? null, high: high || null };
  };
  const valued = found.values.length > 0 && query.column;
  const value = h("input", {
    "value": query.value ?? "",
    "aria-label": query.column,
    "placeholder": t("documents.value"),
    "onchange": () => set({ value: value.value }),
  });
  return [
    counts("documents.by_model", "category", found.categories, categoryName),
    counts("documents.by_label", "label", found.labels, categoryName),
    found.statuses.filter(([, count]) => count).length > 1 &&
      counts("documents.status", "status", found.statuses, (name) => t(`reports.status.${name}`)),
    h(
      "section.fields",
      choice("documents.within", "among", kinds.map((name) => [name, t(`documents.among.${name}`)])),
      choice("documents.confidence", "high", bands, banded),
      choice("author.by", "by", found.authors.map(([name]) => [name, name])),
      choice("documents.column", "column", project.overview.columns.map((name) => [name, name]), (column) => ({
        column: column || null,
        value: null,
      })),
      query.column && value,
    ),
    valued && counts("documents.values", "value", found.values, String),
  ];
}
