// Phrases that recur across documents, and those that the model ignores.

import { get } from "../api.js";
import { form, h, heading } from "../dom.js";
import { drafted } from "../drafts.js";
import { action, attempt, empty, livePanel } from "../feedback.js";
import { quoted, toDocuments } from "../links.js";
import { basis, change, project } from "../project.js";
import { percent, t } from "../wording.js";

const ignored = () => project.overview.settings.ignored_phrases;

export default function boilerplate(signal) {
  const list = livePanel(signal, () => get("private/boilerplate"), render, { by: basis });
  const typed = h("input", { "placeholder": t("phrases.any"), "aria-label": t("phrases.any") });
  const draft = drafted("phrase", typed);
  async function add() {
    await change("private/phrases", { add: [typed.value] });
    draft.clear();
  }
  return h(
    "section.card.stack.boilerplate",
    heading(t("phrases.title"), t("phrases.hint")),
    list,
    form(".row", (control) => attempt(control, add), typed, h("button", t("ignore"))),
  );
}

export function ignoreButton(phrase) {
  const label = () => t(ignored().includes(phrase) ? "phrases.restore" : "ignore");
  const control = action(".small", label(), async () => {
    await change("private/phrases", { [ignored().includes(phrase) ? "remove" : "add"]: [phrase] });
    control.textContent = label();
  });
  return control;
}

function render(found) {
  const row = ({ phrase, documents, share, category, ignored }) =>
    h(
      "li",
      h(ignored ? "del" : "span", { title: phrase }, phrase),
      h(
        "div.row",
        h(
          "span.hint",
          toDocuments({ match: quoted(phrase) }, t("phrases.count", { n: documents, share: percent(share) })),
        ),
        category !== null && h("span.tag.review", t("phrases.marks", { name: category })),
        h("span.spacer"),
        ignoreButton(phrase),
      ),
    );
  return found.length ? h("ul.documents.scroll", found.map(row)) : empty(t("phrases.none"));
}
