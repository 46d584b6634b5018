// Who labelled how much, how well they agree, and the disagreements to settle.

import { get, put } from "../api.js";
import { button, field, fill, h, heading, select } from "../dom.js";
import { action, attempt, dialog, empty, livePanel } from "../feedback.js";
import { toDocuments } from "../links.js";
import { corrector } from "../picker.js";
import { change, everyChange, follow } from "../project.js";
import { listed, named, number, percent, t } from "../wording.js";

const SHARES = [0, 0.05, 0.1, 0.2, 0.5, 1];
const SHOWN = 30;

export default function team(signal) {
  let latest;
  const load = () => (latest ??= get("v1/review/team").finally(() => (latest = null)));
  follow(signal, everyChange, () => (latest = null));
  const card = (name, render, steady) =>
    h(
      `section.card.stack.${name}`,
      heading(t(`${name}.title`), t(`${name}.hint`)),
      livePanel(signal, load, render, { steady }),
    );
  return h("div.columns", card("team", authors), card("disputes", disagreements, true));
}

const author = (name) => name ?? t("author.unknown");

const counted = (count, query) =>
  count && query.by ? toDocuments(query, number(count)) : number(count);

function table(keys, rows) {
  const cells = (tag, values) =>
    h(
      "tr",
      values.map((value, place) => h(place ? `${tag}.figure` : tag, value)),
    );
  const head = cells(
    "th",
    keys.map((key) => t(key)),
  );
  const body = rows.map((row) => cells("td", row));
  return rows.length > 0 && h("table.list", h("thead", head), h("tbody", body));
}

function authors({ authors: found, agreements, overlap }) {
  const shares = [...new Set([...SHARES, overlap])].sort().map((n) => [n, percent(n)]);
  const choose = ({ target }) =>
    attempt(target, () => change("v1/review/overlap", { share: Number(target.value) }, put));
  return h(
    "div.stack",
    table(
      ["author.by", "team.labels", "team.machine"],
      found.map(({ name, labels, machine_labels }) => [
        author(name),
        counted(labels, { by: name }),
        counted(machine_labels, { by: name, among: "machine" }),
      ]),
    ),
    table(
      ["team.pair", "team.both", "team.agreed", "team.kappa"],
      agreements.map((each) => [
        listed(each.authors),
        number(each.documents),
        percent(each.agreed / each.documents),
        each.kappa?.toFixed(2) ?? "—",
      ]),
    ),
    field(t("team.overlap"), select(shares, overlap, choose)),
  );
}

function disagreements({ disagreements: found }) {
  if (!found.length) return empty(t("disputes.none"));
  return [
    h("ul.documents.scroll", found.slice(0, SHOWN).map(disagreement)),
    found.length > SHOWN && h("p.hint", t("and_more", { n: found.length - SHOWN })),
  ];
}

function disagreement({ key, text, answers }) {
  let box;
  const settled = (words) => {
    box?.close();
    fill(controls, h("span.tag.filed", words));
  };
  async function teach(labels) {
    try {
      const result = await change("v1/review/settle", { key, labels });
      settled(t("taught", { name: named(labels) }));
      return result;
    } catch (error) {
      if (error.status === 409) settled(error.message);
      throw error;
    }
  }
  function choose() {
    const ranking = answers.flatMap((each) => each.labels);
    const picker = corrector({ chosen: new Set(answers[0].labels), ranking, teach });
    box = dialog(t("suspects.choose"), h("p.whole-text", text), picker);
  }
  const side = ({ by, labels }) =>
    action(".small", `${author(by)}: ${named(labels)}`, () => teach(labels));
  const controls = h(
    "div.row",
    answers.map(side),
    button(".quiet.small", t("suspects.other"), choose),
  );
  return h("li", h("div.whole-text", { tabindex: 0 }, text), controls);
}
