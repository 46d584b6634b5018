// The most useful next step, and the latest change with its undo.

import { fill, h } from "../dom.js";
import { action } from "../feedback.js";
import { addressOf } from "../links.js";
import { change, on, project } from "../project.js";
import { say, t } from "../wording.js";

const VIEWS = { recheck: "review", audit: "review", label: "review", measure: "quality", classify: "use" };

export default function guide(signal) {
  const element = h("section.card.guide");
  let drawn;
  function draw() {
    const { next_step, latest, can_redo, weak_categories } = project.overview;
    if (drawn === (drawn = JSON.stringify([next_step, latest, can_redo]))) return element;
    const undo = () => change("private/undo", { change: latest.number });
    return fill(
      element,
      h(
        "div.row",
        h("span.hint", t("guide.next")),
        h("strong", say(next_step.reason)),
        onward(next_step, weak_categories[0]),
      ),
      (latest || can_redo) &&
        h(
          "div.row.latest",
          latest && h("span.hint", { title: say(latest.summary) }, t("guide.latest", { what: say(latest.summary) })),
          latest && action(".small", t("undo"), undo, { disabled: latest.kind === "erase" }),
          can_redo && action(".small", t("redo"), () => change("private/redo")),
        ),
    );
  }
  on("change", signal, draw);
  return draw();
}

function onward({ kind, command }, weakest) {
  const link = (href, label) => h("a.button.small.primary", { href }, label);
  if (command.includes("--category")) return link(addressOf({ seek: weakest }), t("seek.more"));
  return kind in VIEWS && link(`#${VIEWS[kind]}`, t("guide.go", { view: t(`view.${VIEWS[kind]}`) }));
}
