// The project's changes, latest first, with undo and redo.

import { get } from "../api.js";
import { fill, h, heading } from "../dom.js";
import { action, empty, panel } from "../feedback.js";
import { change, on } from "../project.js";
import { language, say, t } from "../wording.js";

/** `onstep` is called after an undo or a redo. */
export default function history(signal, onstep) {
  const controls = h("div.row");
  const step = (path, body) => async () => {
    const result = await change(path, body);
    onstep();
    return result;
  };

  function render({ changes, can_redo }) {
    const latest = changes.find(({ undone }) => !undone);
    fill(
      controls,
      action("", t("undo"), step("private/undo", { change: latest?.number }), {
        disabled: !latest,
      }),
      action("", t("redo"), step("private/redo"), { disabled: !can_redo }),
    );
    return changes.length ? h("ul.documents.scroll", changes.map(entry)) : empty(t("history.none"));
  }

  const log = panel(() => get("private/history"), render);
  on("change", signal, () => log.reload({ quietly: true }));
  return h(
    "section.card.stack.history",
    heading(t("history.title"), t("history.hint"), controls),
    log.element,
  );
}

function entry({ time, kind, summary, undone }) {
  const when = new Date(time).toLocaleString(language, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
  return h(
    "li",
    h(undone ? "del" : "span", say(summary)),
    // A change made in project format 1 has only its English summary.
    typeof summary === "string" && h("span.tag", t(`history.kind.${kind}`)),
    h("time.hint", { datetime: time }, when),
  );
}
