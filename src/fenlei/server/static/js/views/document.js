// One of the project's documents, whole, with the model's evidence and a picker for its label.

import { post } from "../api.js";
import { h } from "../dom.js";
import { reasons, verdict, withEvidence } from "../evidence.js";
import { dialog, panel } from "../feedback.js";
import { addressOf } from "../links.js";
import { corrector } from "../picker.js";
import { named, t } from "../wording.js";
import { shownColumns } from "./columns.js";

/** `store(labels)` gives the server's reply. Without a label, those `wanted` are ticked. */
export default function openDocument(key, store, wanted = []) {
  async function teach(labels) {
    const result = await store(labels);
    box.close();
    return result;
  }
  function render(found) {
    const { labels, decision, evidence, ranking } = found;
    queueMicrotask(() => box.querySelector(".answers .primary")?.focus());
    const guessed = decision && decision.source !== "correction";
    return [
      withEvidence(found),
      shownColumns(found.fields),
      guessed &&
        h("div.guess", h("span.hint", t("review.guess")), verdict(decision), reasons(evidence, decision)),
      h(
        "div.row",
        labels && h("span.tag.filed", t("documents.labelled", { name: named(labels) })),
        h("span.spacer"),
        h("a", { href: addressOf({ like_key: key }) }, t("documents.more_like")),
      ),
      corrector({ chosen: new Set(labels ?? wanted), ranking: [...wanted, ...ranking], teach }),
    ];
  }
  const load = () => post("private/documents/one", { key });
  const box = dialog(t("documents.one"), panel(load, render).element);
  box.classList.add("whole");
}
