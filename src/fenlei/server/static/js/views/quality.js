// Quality: measures, confusions, precision against coverage, drift, suspects and history.

import { get } from "../api.js";
import { button, fill, h, heading, meter } from "../dom.js";
import { action, empty, goTo, livePanel, note, panel } from "../feedback.js";
import { learningNotes, learningSources } from "../learning.js";
import { addressOf, toDocuments } from "../links.js";
import { change, on, project, refresh } from "../project.js";
import { shownPath } from "../tree.js";
import { named, number, percent, say, t } from "../wording.js";
import boilerplate from "./boilerplate.js";
import { confusionMatrix, coverageChart, learningChart } from "./charts.js";
import openDocument from "./document.js";
import drift from "./drift.js";
import history from "./history.js";
import moved from "./moved.js";
import { storedTarget, targetCard } from "./target.js";
import team from "./team.js";

const WEAK_SHOWN = 5;

export default function quality(signal) {
  let figures = null;
  async function load() {
    const found = (figures = await get("private/quality"));
    await refresh(); // or the next poll would draw it all again, perhaps under a click
    return found;
  }
  const measured = panel(load, measures, t("quality.busy"));
  const suspected = livePanel(
    signal,
    async () => (project.overview.examples ? get("private/suspects") : { count: 0 }),
    suspects,
    { message: t("suspects.busy"), steady: true },
  );
  const measuredBy = () =>
    JSON.stringify(
      ["basis", "evaluation", "trust", "audit"].map((name) => project.overview[name]),
    );
  let shown = measuredBy();
  // Old figures stay only if the new ones are at hand.
  function measure() {
    figures = null;
    measured.reload({ quietly: Boolean(project.overview.evaluation) });
  }
  on("change", signal, () => {
    // Figures may be outdated before any poll has seen them.
    if (shown !== measuredBy() || (figures && !project.overview.evaluation)) measure();
    shown = measuredBy();
  });
  return [
    learningNotes(signal),
    measured.element,
    learningSources(signal),
    h("h1", t("quality.part.labels")),
    h("div.columns", section("suspects", suspected), history(signal)),
    team(signal),
    h("h1", t("quality.part.changes")),
    h("div.columns", moved(signal), boilerplate(signal)),
    drift(signal),
  ];
}

const section = (name, ...children) =>
  h(`section.card.stack.${name}`, heading(t(`${name}.title`), t(`${name}.hint`)), children);

function measures(found) {
  if (!project.overview.has_model)
    return empty(t("no_model"), t("no_model_hint"), goTo("start", t("view.start")));
  if (!found)
    return [
      empty(t("quality.few"), t("estimate.unknown"), goTo("review", t("start.review"))),
      targetCard(),
    ];
  const { evaluation, estimate, source } = found;
  const tile = (value, label, hint) =>
    h("div.card.tile", h("strong", value), h("span", label), h("small.hint", hint));
  const [low, high] = estimate.interval ?? [];
  const overall = estimate.interval ? t("quality.interval", { low, high }) : t("quality.micro_hint");
  const doubted = estimate.unreached > 0 || estimate.sway?.beyond_chance;
  return [
    h(
      "div.tiles",
      tile(percent(evaluation.micro_f1, 1), t("quality.micro"), overall),
      estimate.commonest !== null &&
        tile(
          percent(estimate.baseline, 1),
          t("quality.baseline"),
          t("quality.baseline_hint", { category: estimate.commonest }),
        ),
      tile(percent(evaluation.macro_f1, 1), t("quality.macro"), t("quality.macro_hint")),
      tile(
        toDocuments({ among: "measured" }, number(evaluation.documents)),
        t(`quality.${source}`),
        t(`quality.${source}_hint`),
      ),
    ),
    found.caveats.length > 0 &&
      note(
        doubted ? "warning" : "plain",
        found.caveats.map((caveat) => h("p", say(caveat))),
      ),
    found.outlook && outlook(found),
    weakNote(found.weak_categories, evaluation.categories),
    targetCard(),
    evaluation.hierarchical && section("levels", levelTable(evaluation)),
    h(
      "div.columns",
      section("scores", scoreTable(t("category"), worstFirst(evaluation.categories))),
      section("coverage", coverageChart(found.curve, storedTarget() || null)),
    ),
    section(
      "matrix",
      source === "drawn" && h("p.hint", t("matrix.drawn")),
      confusionMatrix(found.cells),
    ),
  ];
}

function outlook({ estimate: { curve, sway }, outlook: advice }) {
  const agreed = sway && { shown: sway.agreed_shown, hidden: sway.agreed_hidden };
  return section(
    "outlook",
    h(
      "div.columns",
      learningChart(curve),
      h(
        "div.stack",
        h("p", h("strong", say(advice))),
        sway && !sway.beyond_chance && h("p.hint", t("outlook.unswayed", agreed)),
        h("div.row", goTo("review", t("start.review"))),
      ),
    ),
  );
}

function weakNote(names, scores) {
  const line = (category) =>
    h(
      "p",
      `${t("steps.weak", { category, ...scores[category] })} `,
      project.overview.pool > 0 && h("a", { href: addressOf({ seek: category }) }, t("seek.more")),
    );
  const more = names.length - WEAK_SHOWN;
  return (
    names.length > 0 &&
    note(
      "warning",
      names.slice(0, WEAK_SHOWN).map(line),
      more > 0 && h("p", t("and_more", { n: more })),
      h("p", t("quality.weak_hint")),
    )
  );
}

const worstFirst = (categories) =>
  Object.entries(categories)
    .sort(([, one], [, other]) => one.f1 - other.f1)
    .map(([name, score]) => [shownPath(name), score, { label: name, among: "measured" }]);

function levelTable({ levels, hierarchical }) {
  const rows = levels.map((score, above) => [t("levels.level", { n: above + 1 }), score]);
  return scoreTable("", [...rows, [t("levels.all"), hierarchical]]);
}

const ranged = (share, interval) => [
  percent(share),
  interval && h("small.hint.range", interval.map((end) => Math.round(100 * end)).join("–")),
];

function scoreTable(subject, rows) {
  const columns = ["precision", "recall", "f1", "support"];
  const row = ([name, score, query]) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      h("td.figure", score.predicted ? ranged(score.precision, score.precision_interval) : "—"),
      h("td.figure", score.support ? ranged(score.recall, score.recall_interval) : "—"),
      h("td.figure", meter(score.f1), h("span.share", percent(score.f1))),
      h("td.figure", query ? toDocuments(query, number(score.support)) : number(score.support)),
    );
  const head = h(
    "tr",
    h("th", subject),
    columns.map((name) => h("th.figure", t(`scores.${name}`))),
  );
  return h("div.scroll", h("table.list", h("thead", head), h("tbody", rows.map(row))));
}

function suspects({ count, suspects: found }) {
  if (!count)
    return empty(
      t("suspects.none"),
      t(project.overview.examples ? "suspects.none_hint" : "suspects.no_examples"),
    );
  return [
    h("ul.documents.scroll", found.map(suspect)),
    count > found.length && h("p.hint", t("and_more", { n: count - found.length })),
  ];
}

/** A corrected row keeps its place, so that no other comes under the pointer. */
function suspect({ example, suggested }) {
  const shownSince = project.overview.changes;
  const taught = (labels) => fill(controls, h("span.tag.filed", t("taught", { name: named(labels) })));
  async function teach(labels) {
    const body = { keys: [example.key], labels, since: shownSince };
    const result = await change("private/documents/label", body);
    if (result.changed) taught(labels);
    return result;
  }
  const controls = h(
    "div.row",
    action(".small", t("suspects.keep", { name: named(example.labels) }), () => teach(example.labels)),
    action(".small", t("suspects.change", { name: named(suggested) }), () => teach(suggested)),
    button(".quiet.small", t("suspects.other"), () => openDocument(example.key, teach)),
  );
  return h("li", h("span", { title: example.text }, example.text), controls);
}
