// Drift: a file against the training, and the days that were kept.

import { get } from "../api.js";
import { checkbox, h, heading, select } from "../dom.js";
import { empty, livePanel, note } from "../feedback.js";
import { dropZone } from "../files.js";
import { basis, refresh } from "../project.js";
import { apportioned, percent, say, t } from "../wording.js";
import { ignoreButton } from "./boilerplate.js";
import { daysChart } from "./charts.js";

const SHARES_SHOWN = 8;
const LINES = 6;

const today = () => new Date().toLocaleDateString("sv"); // Swedish dates are ISO 8601's
const asked = { keep: false, day: null, plot: "shares" };

const COMPARING = {
  files: new Set(),
  labels: false,
  verb: () => t("drift.check"),
  async work(send) {
    const reply = await send("drift", { day: asked.keep && (asked.day ?? today()) });
    await refresh();
    return reply.json();
  },
  show: report,
};

export default function drift(signal) {
  const days = livePanel(signal, () => get("private/days"), plotted, { by: basis });
  const keep = checkbox(t("drift.keep"), asked.keep, null, () => (asked.keep = keep.box.checked));
  const day = h("input", {
    "type": "date",
    "value": asked.day ?? today(),
    "aria-label": t("drift.day"),
    "onchange": () => {
      asked.day = day.value || null;
      asked.keep = keep.box.checked = true;
    },
  });
  const choosing = [h("div.row", keep.element, day), dropZone(t("drift.drop"), COMPARING)];
  return h(
    "section.card.stack.drift",
    heading(t("drift.title"), t("drift.hint")),
    h("div.columns", days, h("div.stack", choosing)),
  );
}

function plotted(days) {
  if (!days.length) return empty(t("drift.no_days"), t("drift.no_days_hint"));
  const chart = () => daysChart(days, asked.plot === "shares" ? shares(days) : signs(days));
  let drawn = chart();
  const kinds = ["shares", "signs"].map((kind) => [kind, t(`drift.plot.${kind}`)]);
  const kind = select(kinds, asked.plot, () => {
    asked.plot = kind.value;
    drawn.replaceWith((drawn = chart()));
  });
  kind.ariaLabel = t("drift.plot");
  return [h("div", kind), drawn];
}

/** The categories whose share varies most. */
function shares(days) {
  const names = new Set(days.flatMap((day) => Object.keys(day.shares)));
  const own = (day, name) => (Object.hasOwn(day.shares, name) ? day.shares[name] : 0);
  const lines = Array.from(names, (name) => [name, days.map((day) => own(day, name))]);
  if (days.some((day) => day.none_share)) lines.push([t("reports.status.none"), days.map((day) => day.none_share)]);
  const range = ([, values]) => Math.max(...values) - Math.min(...values, days[1] ? 1 : 0);
  return lines.sort((one, other) => range(other) - range(one)).slice(0, LINES);
}

const signs = (days) =>
  ["confidence", "filed_share", "new_share"].map((name) => [
    t(`drift.${name}`),
    days.map((day) => day[name] ?? 0),
  ]);

const sampleList = (samples) =>
  h(
    "ul.documents",
    samples.map(({ text }) => h("li", h("span", { title: text }, text))),
  );

function report(found) {
  const verdict = t(found.changed ? "drift.changed" : "drift.steady", { n: found.documents });
  const [before, after] = found.confidence;
  const [were, are] = ["before", "after"].map((side) => apportioned(found.shares.map((each) => each[side])));
  const rounded = found.shares.map((each, place) => ({ ...each, before: were[place], after: are[place] }));
  const shown = rounded.filter((each) => each.before || each.after).slice(0, SHARES_SHOWN);
  const head = [h("th", t("category")), h("th.figure", t("drift.before"))];
  const figures = (one, other) => [one, other].map((each) => h("td.figure", percent(each)));
  const row = ({ category, changed, before, after }) =>
    h(changed ? "tr.changed" : "tr", h("td", category ?? t("reports.status.none")), figures(before, after));
  return [
    note(
      found.changed ? "warning" : "good",
      h("strong", verdict),
      found.changed && h("ul", found.findings.map((finding) => h("li", say(finding)))),
      h("p", say(found.next_step)),
    ),
    h(
      "table.list",
      h("thead", h("tr", head, h("th.figure", t("drift.after")))),
      h(
        "tbody",
        shown.map(row),
        before !== null &&
          after !== null &&
          h("tr", h("td.hint", t("drift.confidence")), figures(before, after)),
      ),
    ),
    shown
      .filter(({ samples }) => samples.length)
      .map(({ category, samples }) => [
        h("h3", t("drift.more", { name: category ?? t("reports.status.none") })),
        sampleList(samples),
      ]),
    found.new_words.length > 0 && [
      h("h3", t("drift.words")),
      h("div.chips", found.new_words.map((word) => h("span.chip", word))),
    ],
    found.topics.map(({ keywords, samples, size, share }) => [
      h("h3", t("drift.topic", { words: keywords })),
      h("p.hint", t("topics.size", { n: size, share: percent(share) })),
      sampleList(samples),
    ]),
    found.boilerplate.map((each) => [
      h("h3", t("drift.recurs", { share: percent(each.share) })),
      h("div.row.phrase", h("span", each.phrase), ignoreButton(each.phrase)),
    ]),
  ];
}
