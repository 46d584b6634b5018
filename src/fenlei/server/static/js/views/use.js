// Use: try a text, or classify a file and download the decisions.

import { post } from "../api.js";
import { hasLanguageModel, lines, unsureFields, unsureQuery } from "../asking.js";
import { afterTyping, checkbox, field, fill, h, heading, meter, select } from "../dom.js";
import { reasons, scores, verdict, withEvidence } from "../evidence.js";
import { empty, goTo, note, panel, toast } from "../feedback.js";
import { dropZone } from "../files.js";
import { corrector } from "../picker.js";
import { categories, change, on, project } from "../project.js";
import { hasTree } from "../tree.js";
import { language, named, number, percent, say, t } from "../wording.js";
import { columnInputs, typedColumns } from "./columns.js";

const TYPING_MILLISECONDS = 200;
const STATUSES = ["filed", "review", "none", "unreadable"];
const FALL_BACKS = [0.7, 0.8, 0.9, 0.95, 0.99];
const TOP = 3;
const XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

const CLASSIFYING = {
  files: new Set(),
  labels: false,
  verb: () => t("use.classify"),
  work: classify,
  show: classified,
};

let typed = "";
const asked = { fall_back: null, top: 0 };
let correction; // the picks, kept for as long as they are about the same answer

export default function use(signal) {
  const element = h("div");
  let ready;
  function draw() {
    if (ready === project.overview.has_model) return;
    ready = project.overview.has_model;
    if (!ready)
      return void fill(
        element,
        empty(t("no_model"), t("no_model_hint"), goTo("start", t("view.start"))),
      );
    const files = [hasLanguageModel() && unsureFields(), dropZone(t("start.drop"), CLASSIFYING)];
    const setTop = ({ target }) => (asked.top = target.checked ? TOP : 0);
    const top = checkbox(t("use.top", { n: TOP }), asked.top > 0, null, setTop).element;
    fill(
      element,
      h(
        "div.columns",
        trying(signal),
        h("section.stack", heading(t("use.file"), t("use.file_hint")), top, files),
      ),
    );
  }
  on("change", signal, draw);
  draw();
  return element;
}

function trying(signal) {
  const soon = afterTyping(() => again(), TYPING_MILLISECONDS);
  const oninput = () => {
    typed = area.value;
    soon();
  };
  const area = h(
    "textarea",
    { "rows": 4, "placeholder": t("use.placeholder"), "aria-label": t("use.try"), oninput },
    typed,
  );
  const load = async (whole = { text: typed, fields: typedColumns() }) =>
    whole.text.trim() ? { ...(await post("private/try", { ...whole, ...fallBack() })), whole } : null;
  let card; // kept while it is true, or a colleague's change would wipe what is being typed in it
  const result = panel(load, (item) => {
    const about = JSON.stringify([item, categories(), project.overview.multi_label]);
    if (card?.about !== about) card = { about, element: decided(item) };
    return card.element;
  });
  const again = () => result.reload({ quietly: true });
  on("change", signal, again);
  const title = heading(t("use.try"), t("use.try_hint"));
  const inputs = h("div.row.column-inputs");
  let shown;
  function drawInputs() {
    if (shown !== (shown = String(project.overview.model_columns))) fill(inputs, columnInputs(oninput));
    inputs.hidden = !shown;
  }
  on("change", signal, drawInputs);
  drawInputs();
  return h("section.stack", title, area, inputs, hasTree() && fallBackField(again), result.element);
}

const fallBack = () => ({ fall_back: hasTree() ? asked.fall_back : null });

function fallBackField(changed) {
  const options = [["", t("tree.as_trained")], ...FALL_BACKS.map((least) => [least, percent(least)])];
  const control = select(options, asked.fall_back ?? "", () => {
    asked.fall_back = Number(control.value) || null;
    changed();
  });
  return field(t("tree.fall_back_below"), control);
}

function decided(item) {
  if (!item) return empty(t("use.waiting"));
  const { decision, evidence } = item;
  return h(
    "div.card.stack.result",
    h(
      "div.row",
      verdict(decision),
      h("span.spacer"),
      h(`span.tag.${decision.status}`, t(`reports.status.${decision.status}`)),
    ),
    withEvidence(item),
    reasons(evidence, decision),
    (decision.labels.length > 0 || evidence.terms.length > 0) && scores(decision),
    !project.overview.read_only && correcting(item),
  );
}

function correcting({ whole, decision, ranking }) {
  async function teach(labels) {
    const result = await change("private/teach", { ...whole, labels });
    toast(t("taught", { name: named(labels) }));
    return result;
  }
  const about = JSON.stringify([whole, decision.labels, categories(), project.overview.multi_label]);
  if (correction?.about !== about) correction = { about, chosen: new Set(decision.labels) };
  return h(
    "div.stack.correct",
    h("span.hint", t("use.wrong")),
    corrector({ chosen: correction.chosen, ranking, teach }),
  );
}

async function classify(send) {
  const asking = await unsureQuery(send, fallBack());
  // The reply is a line of JSON and then the workbook.
  const reply = await send("classify", { top: asked.top, language, ...fallBack(), ...asking });
  const bytes = new Uint8Array(await reply.arrayBuffer());
  const end = bytes.indexOf(10);
  const summary = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const href = URL.createObjectURL(new Blob([bytes.subarray(end + 1)], { type: XLSX }));
  return { ...summary, href };
}

function classified({ href, ...summary }, file) {
  const download = `${file.name.replace(/\.\w+$/, "")}-fenlei.xlsx`;
  return [
    tally(summary),
    lines(summary.asked),
    h("div", h("a.button.primary", { href, download }, t("use.download"))),
    !project.overview.read_only && h("small.hint", t("use.round_trip")),
  ];
}

function tally({ statuses, given, notes }) {
  const { trust } = project.overview;
  const count = (status) =>
    h("span", h("strong", number(statuses[status] ?? 0)), t(`reports.status.${status}`));
  return [
    h("div.counts", STATUSES.map(count)),
    trust?.target && trust.cut === null && note("warning", t("use.unmet")),
    notes.map((each) => note("warning", say(each))),
    h(
      "div.bars",
      given.map(([name, size]) => [
        h("span", name),
        meter(size / given[0][1]),
        h("span.figure", number(size)),
      ]),
    ),
  ];
}
