// The project's changes, latest first, with undo and redo.

import { get } from "../api.js";
import { button, fill, h, heading } from "../dom.js";
import { action, dialog, empty, livePanel, panel } from "../feedback.js";
import { change } from "../project.js";
import { language, listed, named, say, t } from "../wording.js";
import erasing from "./erase.js";

export default function history(signal) {
  const controls = h("div.row");
  const step = (path, body) => () => change(path, body);

  function render({ changes, can_undo, can_redo }) {
    fill(
      controls,
      action("", t("undo"), step("private/undo", { change: can_undo }), { disabled: !can_undo }),
      action("", t("redo"), step("private/redo"), { disabled: !can_redo }),
      button("", t("erase.open"), () => erasing()),
    );
    const entries = changes.map(entry);
    return changes.length ? h("ul.documents.scroll", entries) : empty(t("history.none"));
  }

  const log = livePanel(signal, () => get("private/history"), render);
  return h(
    "section.card.stack.history",
    heading(t("history.title"), t("history.hint"), controls),
    log,
  );
}

function when(time) {
  const format = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  return time && h("time.hint", { datetime: time }, new Date(time).toLocaleString(language, format));
}

const source = (origin, files) => listed(files) || (origin && t(`origin.${origin}`));

function entry({ number, time, kind, summary, undone, by, origin, files }) {
  const load = () => get(`private/labels?change=${number}`);
  const show = () => dialog(say(summary), panel(load, labelList).element);
  const from = source(origin, files);
  return h(
    "li",
    h(undone ? "del" : "span", say(summary)),
    // A change made in project format 1 has only its English summary.
    typeof summary === "string" && h("span.tag", t(`terms.change.${kind}`)),
    origin && !undone ? button(".link", from, show) : from && h("span.hint", from),
    by && h("span.tag.by", by),
    when(time),
  );
}

/** Every label that the change's texts have had. */
function labelList({ labels, more }) {
  const row = ({ document, fields, by, time, origin, file, state }) => {
    const columns = Object.entries(fields ?? {}).map(
      ([name, cell]) => `${name}: ${typeof cell === "object" ? JSON.stringify(cell) : cell}`,
    );
    return h(
      "tr",
      h("td", document.text, h("br"), h("small.hint", listed(columns))),
      h("td", h(state === "replaced" ? "del" : "span", named(document.labels))),
      h("td", by ?? t("author.unknown"), h("br"), when(time)),
      h("td", origin && t(`origin.${origin}`), h("br"), h("small.hint", file)),
      h("td", button(".link", t("erase.do"), () => erasing(document))),
    );
  };
  return [
    h("div.scroll", h("table.list.labels", h("tbody", labels.map(row)))),
    more && h("p.hint", t("history.more", { n: labels.length })),
  ];
}
