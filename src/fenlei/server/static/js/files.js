// Choosing files, and a card that shows how each was read before anything is done with it.

import { upload } from "./api.js";
import { button, fill, h } from "./dom.js";
import { closer, note, panel } from "./feedback.js";
import { Reading } from "./reading.js";
import { named, number, say, t } from "./wording.js";

const MOST_BYTES = 500e6;

/** `purpose` has `labels` (whether they matter) and `actions(found, send, card)` for the buttons. */
export function dropZone(title, purpose) {
  const cards = h("div.stack");
  const take = (files) => cards.append(...Array.from(files, (file) => fileCard(file, purpose)));
  const input = h("input.unseen", {
    type: "file",
    multiple: true,
    onchange() {
      take(input.files);
      input.value = "";
    },
  });
  const hover = (over) => () => zone.classList.toggle("over", over);
  const ondrop = (event) => {
    hover(false)();
    take(event.dataTransfer.files);
  };
  const zone = h(
    "label.drop",
    { ondragover: hover(true), ondragleave: hover(false), ondrop },
    input,
    h("strong", title),
    h("span.hint", t("file.formats")),
  );
  return h("div.stack", zone, cards);
}

function fileCard(file, purpose) {
  const reading = new Reading(file.name, purpose.labels, () => body.reload());
  let open = false;

  const send = (action) => upload(action, file, reading.query());

  async function inspect() {
    if (file.size > MOST_BYTES) throw new Error(t("file.large", { n: MOST_BYTES / 1e6 }));
    return (await send("inspect")).json();
  }

  function render(found) {
    reading.learn(found);
    const usable = !found.fault && found.labelled + found.unlabelled > 0;
    const unsure = found.unclear && reading.columns.length > 0;
    // A single document may well be a list of them, one a line.
    open ||= !usable || found.labelled + found.unlabelled === 1;
    return [
      found.fault
        ? note(unsure ? "warning" : "error", unsure ? t("file.whichColumns") : say(found.fault))
        : summary(found, purpose),
      h(
        "details",
        { open, ontoggle: (event) => (open = event.target.open) },
        h("summary", t("file.adjust")),
        reading.controls(),
      ),
      usable &&
        h(
          "div.row",
          purpose.actions(found, send, card),
          button(".quiet", t("cancel"), () => card.remove()),
        ),
    ];
  }

  const body = panel(inspect, render, t("file.reading"));
  const card = h(
    "section.card.file",
    h(
      "div.heading",
      h("h3", file.name),
      closer(() => card.remove()),
    ),
    body.element,
  );
  return card;
}

function countMessage({ results, labelled, unlabelled }, purpose) {
  if (!purpose.labels) return "file.count";
  if (results) return "file.results";
  if (!labelled) return "file.unlabelled";
  return unlabelled ? "file.mixed" : "file.labelled";
}

function summary(found, purpose) {
  const total = found.labelled + found.unlabelled;
  const labelled = found.labelled > 0;
  const more = found.category_count - found.categories.length;
  const row = ({ text, labels }) =>
    h("tr", h("td.excerpt", text), labelled && h("td", labels ? named(labels) : "—"));
  return [
    total
      ? h("p", t(countMessage(found, purpose), { ...found, total }))
      : note("error", t("file.nothing")),
    labelled &&
      h(
        "div.chips",
        found.categories.map(([name, count]) => h("span.chip", name, h("small", number(count)))),
        more > 0 && t("andMore", { n: more }),
      ),
    total > 0 &&
      h(
        "table.list",
        h("thead", h("tr", h("th", t("file.asRead")), labelled && h("th", t("category")))),
        h("tbody", found.samples.map(row)),
      ),
    found.unreadable > 0 &&
      note(
        "warning",
        h("strong", t("file.unreadable", found)),
        found.errors.map((error) => h("p", say(error))),
      ),
    found.blank > 0 && h("p.hint", t("file.blank", found)),
    found.warnings.map((warning) => note("warning", say(warning))),
  ];
}

export const replaceBody = (card, ...children) => fill(card.lastChild, children);
