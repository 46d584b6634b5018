// Start: documents in, then topics, categories and the first training.

import { checkbox, field, fill, form, h, heading } from "../dom.js";
import { drafted } from "../drafts.js";
import { attempt, goTo, toast } from "../feedback.js";
import { dropZone } from "../files.js";
import { learningNotes, learningSources } from "../learning.js";
import { addressOf } from "../links.js";
import { on, project, refresh, train } from "../project.js";
import { storedLines } from "../stored.js";
import { number, t } from "../wording.js";
import categoryList from "./categories.js";
import { evidenceColumnsField } from "./columns.js";
import guide from "./guide.js";
import { targetField } from "./target.js";
import topicList from "./topics.js";
import { vectorsField } from "./vectors.js";

const ADDING = {
  files: new Set(),
  labels: true,
  verb({ results, rules, tree }) {
    return t(tree ? "start.add_tree" : rules ? "start.add_rules" : results ? "start.teach" : "start.add");
  },
  async work(send, { rules, tree }) {
    if (tree) return addTree(send);
    if (rules) return addRules(send);
    const added = await (await send("add")).json();
    await refresh();
    toast(storedLines(added.stored).join(" "));
    return added;
  },
};

async function addRules(send) {
  const added = await (await send("keywords")).json();
  await refresh();
  toast(t(added.changed ? "start.added_rules" : "stored.nothing"));
  return added;
}

async function addTree(send) {
  const added = await (await send("taxonomy")).json();
  await refresh();
  toast(added.changed ? t("tree.imported", { n: added.categories }) : t("stored.nothing"));
  return added;
}

export default function start(signal) {
  const zone = dropZone(t("start.drop"), ADDING);
  const takeTree = (files) => {
    zone.take(files, { holds: "taxonomy" });
    zone.scrollIntoView({ behavior: "smooth", block: "center" });
  };
  const step = (place, name, ...children) => {
    const title = [h("span.step", String(place)), t(`start.${name}`)];
    return h(
      `section.stack.step-${name}`,
      heading(title, t(`start.${name}_hint`), name === "documents" && counts(signal)),
      children,
    );
  };
  return [
    h("div.stack", guide(signal), learningNotes(signal)),
    step(1, "documents", zone),
    h(
      "div.columns",
      h(
        "div.stack.wide",
        step(2, "topics", topicList(signal)),
        step(3, "categories", categoryList(signal, takeTree)),
      ),
      step(4, "train", settings(signal), learningSources(signal)),
    ),
  ];
}

function counts(signal) {
  const element = h("div.counts");
  const count = (name) =>
    h(
      "a.count-link",
      { href: name === "rules" ? "#rules" : addressOf({ among: name }), title: t(`count.${name}_hint`) },
      h("strong", number(project.overview[name])),
      t(`count.${name}`),
    );
  const draw = () => fill(element, ["pool", "examples", "rules"].map(count));
  on("change", signal, draw);
  return draw();
}

function settings(signal) {
  const other = checkbox(t("start.other"), false, t("start.other_hint"));
  const several = checkbox(t("start.several"), false);
  const tuning = checkbox(t("start.fine_tune"), false, t("start.fine_tune_hint"));
  const separator = h("input", { maxlength: 10, placeholder: t("tree.separator_hint") });
  const [columns, vectors, target] = [evidenceColumnsField(), vectorsField(), targetField()];
  const submit = h("button.primary", t("start.train"));
  const next = h("span");
  const drafts = [
    drafted("other", other.box, () => project.overview.settings.other),
    drafted("several", several.box, () => project.overview.multi_label),
    drafted("fine_tune", tuning.box, () => project.overview.settings.fine_tune),
    drafted("separator", separator, () => project.overview.settings.path_separator ?? ""),
    columns,
    vectors,
    target,
  ];

  function draw() {
    const { has_model, categories, pool } = project.overview;
    for (const each of drafts) each.sync();
    submit.disabled = !categories.length || project.training.state === "running";
    submit.classList.toggle("primary", !has_model || project.overview.stale);
    const onward = pool ? goTo("review", t("start.review")) : goTo("use", t("start.use"));
    onward.classList.remove("primary"); // the next step is named at the top
    fill(
      next,
      has_model ? onward : !categories.length && h("span.hint", t("start.needs_categories")),
    );
  }

  // Unless the user has a say, the examples decide whether there are several labels.
  project.chosen = () => ({
    other: other.box.checked,
    evidence_columns: columns.value(),
    vectors: vectors.value(),
    fine_tune: tuning.box.checked === project.overview.settings.fine_tune ? null : tuning.box.checked,
    path_separator: separator.value.trim(),
    ...target.value(),
    multi_label: several.box.checked === project.overview.multi_label ? null : several.box.checked,
  });
  on("change", signal, draw);
  on("training", signal, draw);
  signal.addEventListener("abort", () => delete project.chosen);
  draw();
  const start = () => attempt(submit, () => train());
  return form(
    ".card.stack",
    start,
    h("div.row", submit, next),
    h("div.stack.settings", other.element, several.element, target.element),
    h("div.stack.settings", vectors.element, tuning.element, columns.element),
    h("div.stack.settings", field(t("tree.separator"), separator)),
  );
}
