// Use: try a text, or classify a file and download the decisions.

import { post } from "../api.js";
import { fill, form, h, heading, meter, select } from "../dom.js";
import { reasons, scores, verdict, withEvidence } from "../evidence.js";
import { action, attempt, empty, goTo, note, panel, toast } from "../feedback.js";
import { dropZone, replaceBody } from "../files.js";
import { categories, change, on, project } from "../project.js";
import { named, number, t } from "../wording.js";

const TYPING_MILLISECONDS = 200;
const STATUSES = ["filed", "review", "none", "unreadable"];
const XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

let typed = "";

export default function use(signal) {
  const element = h("div");
  let ready;
  function draw() {
    if (ready === project.overview.has_model) return;
    ready = project.overview.has_model;
    if (!ready)
      return void fill(
        element,
        empty(t("noModel"), t("noModelHint"), goTo("start", t("view.start"))),
      );
    const files = dropZone(t("use.drop"), {
      labels: false,
      actions: (_, send, card) => classifying(send, card, signal),
    });
    fill(
      element,
      h(
        "div.columns",
        trying(signal),
        h("section.stack", heading(t("use.file"), t("use.fileHint")), files),
      ),
    );
  }
  on("change", signal, draw);
  draw();
  return element;
}

function trying(signal) {
  let timer;
  const oninput = () => {
    typed = area.value;
    clearTimeout(timer);
    timer = setTimeout(again, TYPING_MILLISECONDS);
  };
  const area = h(
    "textarea",
    { "rows": 4, "placeholder": t("use.placeholder"), "aria-label": t("use.try"), oninput },
    typed,
  );
  const result = panel(
    async () => (typed.trim() ? post("private/try", { text: typed }) : null),
    decided,
  );
  const again = () => result.reload({ quietly: true });
  on("change", signal, again);
  return h("section.stack", heading(t("use.try"), t("use.tryHint")), area, result.element);
}

function decided(item) {
  if (!item) return empty(t("use.waiting"));
  const { decision } = item;
  return h(
    "div.card.stack.result",
    h(
      "div.row",
      verdict(decision),
      h("span.spacer"),
      h(`span.tag.${decision.status}`, t(`status.${decision.status}`)),
    ),
    withEvidence(item),
    reasons(decision),
    (decision.labels.length > 0 || decision.why.terms.length > 0) && scores(decision),
    !project.overview.read_only && correcting(typed),
  );
}

function correcting(text) {
  const names = categories();
  const choice = select(
    [["", t("use.choose")], ...names.map((name, place) => [place, name]), ["none", t("none")]],
    "",
  );
  Object.assign(choice, { required: true, ariaLabel: t("use.wrong") });
  async function teach() {
    const labels = choice.value === "none" ? [] : [names[choice.value]];
    const result = await change("private/teach", { text, labels });
    toast(t("taught", { name: named(labels) }));
    return result;
  }
  return form(
    ".row.correct",
    (control) => attempt(control, teach),
    h("span.hint", t("use.wrong")),
    choice,
    h("button", t("use.teach")),
  );
}

function classifying(send, card, signal) {
  return action(".primary", t("use.classify"), async () => {
    // The reply is a line of JSON and then the workbook.
    const bytes = new Uint8Array(await (await send("classify")).arrayBuffer());
    const end = bytes.indexOf(10);
    const summary = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    const href = URL.createObjectURL(new Blob([bytes.subarray(end + 1)], { type: XLSX }));
    signal.addEventListener("abort", () => URL.revokeObjectURL(href));
    const download = `${card.querySelector("h3").textContent.replace(/\.\w+$/, "")}-fenlei.xlsx`;
    replaceBody(
      card,
      tally(summary),
      h("div", h("a.button.primary", { href, download }, t("use.download"))),
      !project.overview.read_only && h("small.hint", t("use.roundTrip")),
    );
    return summary;
  });
}

function tally({ statuses, given }) {
  const { trust } = project.overview;
  const count = (status) =>
    h("span", h("strong", number(statuses[status] ?? 0)), t(`status.${status}`));
  return [
    h("div.counts", STATUSES.map(count)),
    trust?.target && !trust.met && note("warning", t("use.unmet")),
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
