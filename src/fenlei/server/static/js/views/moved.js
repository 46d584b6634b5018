// What the last training moved, in the project or in a file.

import { get } from "../api.js";
import { h, heading } from "../dom.js";
import { action, empty, livePanel } from "../feedback.js";
import { dropZone, save } from "../files.js";
import { basis } from "../project.js";
import { chance, named, t } from "../wording.js";

const COMPARING = {
  files: new Set(),
  labels: false,
  repeats: true,
  verb: () => t("moved.compare"),
  work: async (send) => (await send("moved")).json(),
  show: (found, file) => listed(found, `${file.name.replace(/\.\w+$/, "")}-moved`, () => found),
};

export default function moved(signal) {
  const render = (found) =>
    found
      ? [
          listed(found, "moved", () => get("private/moved/workbook")),
          dropZone(t("moved.drop"), COMPARING),
        ]
      : empty(t("moved.none"), t("moved.none_hint"));
  const load = () => get("private/moved");
  const list = livePanel(signal, load, render, { by: basis, message: t("moved.busy") });
  return h("section.card.stack.moved", heading(t("moved.title"), t("moved.hint")), list);
}

/** How many moved, in a sentence or three. */
export const movedCounts = (counts) =>
  [
    t("reports.moved.count", counts),
    counts.to_review + counts.to_filed > 0 && t("reports.moved.crossed", counts),
    counts.fixed + counts.broken > 0 && t("reports.moved.effects", counts),
  ]
    .filter(Boolean)
    .join(" ");

function listed(found, name, withWorkbook) {
  const { moved, moves } = found;
  const download = async () => save((await withWorkbook()).workbook, `${name}.xlsx`);
  return [
    h("p", movedCounts(found)),
    moved > 0 && [
      h("ul.documents.scroll", moves.map(row)),
      h(
        "div.row",
        moved > moves.length && h("span.hint", t("and_more", { n: moved - moves.length })),
        h("span.spacer"),
        action("", t("moved.download"), download),
      ),
    ],
  ];
}

function row({ document, before, after, effect }) {
  const answer = ({ labels, status, confidence }) =>
    h(
      `span.tag.${status}`,
      { title: chance(confidence) },
      status === "review" ? t("reports.moved.held", { name: named(labels) }) : named(labels),
    );
  return h(
    "li",
    h("span", { title: document.text }, document.text),
    h(
      "div.row",
      [answer(before), "→", answer(after), h("span.spacer")],
      effect && h(`span.effect.${effect}`, t(`moved.${effect}`)),
    ),
  );
}
