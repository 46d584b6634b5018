// Report: counts by category, for the project's documents or a file, whole or by group.

import { get } from "../api.js";
import { button, field, fill, h, heading, meter, select } from "../dom.js";
import { empty, goTo, note, panel } from "../feedback.js";
import { dropZone, save } from "../files.js";
import { toDocuments } from "../links.js";
import { categories, everyChange, follow, project } from "../project.js";
import { apportioned, language, number, percent, say, t } from "../wording.js";
import { daysChart } from "./charts.js";

const PERIODS = ["day", "week", "month"];
const ARROWS = { up: "▲ ", down: "▼ " };
const LINES = 6;

const own = {};
const COUNTING = {
  files: new Set(),
  labels: false,
  repeats: true,
  verb: () => t("report.count"),
  work: async (send) => ({ send, asked: {} }),
  show: ({ send, asked }, file) =>
    counted(async (query) => (await send("report", query)).json(), asked, file.name).element,
};

export default function report(signal) {
  const element = h("div");
  const none = () => empty(t("no_model"), t("no_model_hint"), goTo("start", t("view.start")));
  let reload;
  function draw() {
    reload = null;
    if (!project.overview.has_model) return fill(element, none());
    const counts = ofProject();
    reload = counts.reload;
    return fill(element, counts.element);
  }
  follow(signal, everyChange, () => (reload && project.overview.has_model ? reload({ quietly: true }) : draw()));
  return draw();
}

function ofProject() {
  const load = (query) => get(`private/report?${new URLSearchParams(query)}`);
  const { element, reload } = counted(load, own, project.overview.name);
  const sections = [
    h("section.card.stack", heading(t("report.own"), t("report.own_hint")), element),
    h("section.stack", heading(t("report.file")), dropZone(t("start.drop"), COUNTING)),
  ];
  return { element: h("div.stack.wide", sections), reload };
}

/** The choices stand apart from the result, so that one which fails can be taken back. */
function counted(load, asked, name) {
  const choices = h("div.row");
  const query = () => Object.fromEntries(Object.entries({ ...asked, language }).filter(([, v]) => v));
  const result = panel(
    () => load(query()),
    (found) => {
      fill(choices, controls(found, asked, () => result.reload()));
      return shown(found, name.replace(/\.\w+$/, ""), asked === own);
    },
  );
  return { element: h("div.stack.counted", choices, result.element), reload: result.reload };
}

function controls(found, asked, changed) {
  const choice = (key, options) => {
    const control = select(options, asked[key] ?? "", () => {
      asked[key] = control.value;
      if (key === "group_by") asked.period = "";
      changed();
    });
    return field(t(`report.choose.${key}`), control);
  };
  const depth = Math.max(...project.overview.categories.map(({ path }) => path.length));
  const levels = Array.from({ length: depth - 1 }, (_, n) => [n + 1, String(n + 1)]);
  return [
    found.columns.length > 0 &&
      choice("group_by", [["", t("report.whole")], ...found.columns.map((each) => [each, each])]),
    found.period &&
      choice("period", [
        ["", t("report.by_span")],
        ...PERIODS.map((each) => [each, t(`report.period.${each}`)]),
      ]),
    depth > 1 && choice("level", [["", t("report.leaves")], ...levels]),
  ];
}

const interval = ({ low, high }) => `${number(low)}–${number(high)}`;
const table = (head, rows) => h("div.wide", h("table.list", h("thead", h("tr", head)), h("tbody", rows)));

function shown(found, name, linked) {
  const shares = apportioned(found.counts.map(({ share }) => share), 1);
  const count = (each) => (linked ? toDocuments(queryOf(each), number(each.count)) : number(each.count));
  const most = Math.max(...found.counts.map(({ count }) => count), 1);
  const row = (each, place) =>
    h(
      "tr",
      h("td", each.category),
      [count(each), interval(each), percent(shares[place], 1)].map((x) => h("td.figure", x)),
      h("td.bar", meter(each.count / most)),
      h("td.hint.typical", each.typical.map((text) => h("div", { title: text }, text))),
    );
  const figures = ["count", "interval", "share"].map((key) => h("th.figure", t(`terms.column.${key}`)));
  const download = (kind) =>
    button("", t(`report.download.${kind}`), () => save(found.files[kind], `${name}-report.${kind}`));
  return [
    note(found.estimated ? "plain" : "warning", found.notes.map((each) => h("p", say(each)))),
    found.warnings.map((each) => note("warning", say(each))),
    table([h("th", t("category")), figures, h("th"), h("th.typical", t("report.typical"))], found.counts.map(row)),
    found.groups.length > 0 && grouped(found, linked),
    h("div.row", download("html"), download("xlsx")),
  ];
}

/** A row that is no category counts the documents that have none. */
const queryOf = ({ category }) => ({ category: categories().includes(category) ? category : "" });

function grouped({ groups, counts, findings, period, group_by }, linked) {
  const figure = (value, query, count) =>
    linked && value && !period ? toDocuments({ ...query, column: group_by, value }, count) : count;
  const cell = (value, each) =>
    h(
      each.change ? "td.figure.changed" : "td.figure",
      { title: `${percent(each.share, 1)} · ${interval(each)}` },
      figure(value, queryOf(each), (ARROWS[each.change] ?? "") + number(each.count)),
    );
  const row = ({ name, documents, counts }) =>
    h(
      "tr",
      h("td", name ?? t("report.blank")),
      h("td.figure", figure(name, {}, number(documents))),
      counts.map((each) => cell(name, each)),
    );
  const periods = period ? groups.filter(({ name }) => name) : [];
  const line = (each, place) => [each.category, periods.map(({ counts }) => counts[place].share)];
  const names = [t("terms.column.documents"), ...counts.map(({ category }) => category)];
  return [
    h("h3", t("report.findings")),
    findings.length ? h("ul", findings.map((each) => h("li", say(each)))) : h("p", t("report.steady")),
    periods.length > 1 &&
      daysChart(periods.map(({ name }) => ({ date: name })), counts.slice(0, LINES).map(line)),
    table([h("th", group_by), names.map((each) => h("th.figure", each))], groups.map(row)),
    h("p.hint", t(`report.arrows.${period ?? "group"}`)),
  ];
}
