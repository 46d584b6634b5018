// Choosing files, and a card that shows how each was read before anything is done with it.

import { upload } from "./api.js";
import { button, checkbox, fill, h } from "./dom.js";
import { attempt, busy, complain, note, panel } from "./feedback.js";
import { basis, everyChange, on } from "./project.js";
import { Reading } from "./reading.js";
import { storedPreview, treePreview } from "./stored.js";
import { listed, named, number, say, t } from "./wording.js";

const MOST_BYTES = 500e6;
const SMALL_BYTES = 5e6; // so many are sent again whenever the project changes
const KEPT_MILLISECONDS = 60_000; // for a download to begin

/** Download bytes, or their Base64. They have no type, so that a page is never shown as ours. */
export function save(data, download) {
  const isEncoded = typeof data === "string";
  const bytes = isEncoded ? Uint8Array.from(atob(data), (each) => each.charCodeAt(0)) : data;
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
}

const chosenFiles = new Set();
on("change", undefined, () => chosenFiles.forEach((each) => each.catchUp()));

/**
 * `purpose` outlives the view, and so do its `files`, a set. It also has `labels` (whether they
 * matter), `verb(found)` for the button, `work(send, found)` and, if that leaves something to show,
 * `show(outcome, file)`. Work that `repeats` is done again for a new model; other work says that it
 * is out of date. The element's `take(files, chosen)` adds files from elsewhere.
 */
export function dropZone(title, purpose) {
  const cards = h(
    "div.stack",
    Array.from(purpose.files, (each) => each.card()),
  );
  const take = (files, chosen) =>
    cards.append(...Array.from(files, (file) => new ChosenFile(file, purpose, chosen).card()));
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
  return Object.assign(h("div.stack", zone, cards), { take });
}

class ChosenFile {
  constructor(file, purpose, chosen = {}) {
    Object.assign(this, { file, purpose, open: false, choices: {}, sheet: chosen.sheet });
    this.reading = new Reading(purpose.labels, this.#inspectAgain);
    Object.assign(this.reading.chosen, chosen);
    // It stands above the preview and is never replaced, so that no click on it is lost.
    this.go = button(".primary", "", () => attempt(this.go, () => this.#work()), { hidden: true });
    purpose.files.add(this);
    chosenFiles.add(this);
  }

  catchUp() {
    if (this.go.ariaBusy) return;
    if (this.outcome) {
      if (this.drawnOn !== basis() && this.element.isConnected) this.#redraw();
    } else if (this.inspectedOn !== everyChange() && this.purpose.labels) {
      if (this.file.size <= SMALL_BYTES) this.#inspectAgain();
    }
  }

  #redraw() {
    this.element.replaceWith(this.card());
  }

  #outcomeShown() {
    const { file, purpose, outcome } = this;
    const again = () => {
      this.outcome = null;
      this.#redraw();
    };
    this.drawnOn = basis();
    if (this.workedOn === basis()) return purpose.show(outcome, file);
    if (!purpose.repeats) {
      const words = [t("file.outdated"), " ", button(".link", t("file.again"), again)];
      return [note("warning", words), purpose.show(outcome, file)];
    }
    this.#work().catch((error) => {
      complain(error);
      again();
    });
    return busy();
  }

  card() {
    const { file, outcome, sheet } = this;
    const close = button(".quiet", t(outcome ? "close" : "cancel"), () => this.#remove());
    const title = h("h3", file.name, sheet && ` · ${sheet}`);
    const head = h("div.heading", title, h("div.row", !outcome && this.go, close));
    this.element = h("section.card.file.stack", head);
    if (outcome) return fill(this.element, head, this.#outcomeShown());
    const ontoggle = ({ target }) => (this.open = target.open);
    this.adjusting = h("details", { hidden: true, ontoggle });
    this.shape = null;
    const inspect = () => (this.found ??= this.#inspect());
    this.preview = panel(inspect, (found) => this.#render(found), t("file.reading"));
    return fill(this.element, head, this.preview.element, this.adjusting);
  }

  #send = (action, more) =>
    upload(action, this.file, { ...this.reading.query(), ...this.choices, ...more });

  #inspectAgain = () => {
    this.found = null;
    this.preview.reload({ quietly: true });
  };

  /** What to make of the labels. A box is offered once the file gives cause for it. */
  #choiceBoxes({ stored, labelled, results }) {
    const similar = Object.entries(stored.twins).map((pair) => pair.join(" → "));
    if (similar.length) this.similar = listed(similar);
    const blanks = [...(this.choices.missing || []), ...stored.missing];
    const hints = { join_similar: this.similar, missing: listed(blanks) };
    const causes = {
      missing: stored.missing.length > 0,
      join_similar: similar.length > 0,
      overwrite: stored.outdated > 0,
      machine: labelled > 0 && !results,
    };
    const box = (name) => {
      const set = ({ target }) => {
        this.choices[name] = target.checked && (name !== "missing" || blanks);
        this.#inspectAgain();
      };
      // Once some are taken for blanks, others may come to look so.
      const ticked = Boolean(this.choices[name]) && !(name === "missing" && causes.missing);
      return checkbox(t(`file.${name}`), ticked, hints[name], set).element;
    };
    return Object.keys(causes)
      .filter((name) => causes[name] || this.choices[name])
      .map(box);
  }

  #inspect() {
    if (this.file.size > MOST_BYTES) throw new Error(t("file.large", { n: MOST_BYTES / 1e6 }));
    this.inspectedOn = everyChange();
    const found = this.#send("inspect").then((reply) => reply.json());
    found.catch(() => (this.found = null));
    return found;
  }

  #render(found) {
    const { reading, adjusting, purpose } = this;
    reading.learn(found);
    this.shown = found;
    const total = found.fault ? 0 : (found.tree?.count ?? found.rule_count ?? found.labelled + found.unlabelled);
    fill(this.go, purpose.verb(found)).hidden = !total;
    // A single document may well be a list of them, and another sheet may be the one meant.
    this.open ||= total <= 1 || reading.keywords || (reading.sheets.length > 1 && !this.sheet);
    Object.assign(adjusting, { hidden: false, open: this.open });
    // The controls stay while they can, since one of them may be being typed in.
    if (this.shape !== reading.shape())
      fill(adjusting, h("summary", t("file.adjust")), reading.controls());
    this.shape = reading.shape();
    const several = reading.sheets.length > 1 && !this.sheet;
    const each = several && button("", t("file.each_sheet", { n: reading.sheets.length }), this.#split);
    return [this.#preview(found), each && h("div", each)];
  }

  #split = () => {
    const parts = this.reading.sheets.map((sheet) => new ChosenFile(this.file, this.purpose, { sheet }));
    this.element.before(...parts.map((part) => part.card()));
    this.#remove();
  };

  #preview(found) {
    const { reading, purpose } = this;
    if (found.unclear && reading.columns.length > 0)
      return note("warning", t("file.which_columns"), purpose.labels && h("p", t("file.or_keywords")));
    if (found.tree) return [treePreview(found.tree), found.warnings.map((w) => note("warning", say(w)))];
    if (found.rules) return rulesSummary(found);
    if (!found.fault) return [summary(found, purpose), found.stored && this.#choiceBoxes(found)];
    return note(found.needs_sheet ? "warning" : "error", say(found.fault));
  }

  async #work() {
    const before = basis();
    const outcome = await this.purpose.work(this.#send, this.shown);
    if (this.purpose.show) {
      // Work that doesn't repeat may have made a change itself.
      Object.assign(this, { outcome, workedOn: this.purpose.repeats ? before : basis() });
      this.#redraw();
    } else this.#remove();
    return outcome;
  }

  #remove() {
    if (this.outcome?.href) URL.revokeObjectURL(this.outcome.href);
    this.purpose.files.delete(this);
    chosenFiles.delete(this);
    this.element.remove();
  }
}

function countMessage({ results, labelled, unlabelled }, purpose) {
  if (!purpose.labels) return "file.count";
  if (results) return "file.results";
  if (!labelled) return "file.unlabelled";
  return unlabelled ? "file.mixed" : "file.labelled";
}

function rulesSummary({ rules, rule_count, warnings }) {
  const more = rule_count - rules.length;
  return [
    h("p", t("file.rules", { n: rule_count })),
    h(
      "table.list",
      h(
        "tbody",
        rules.map((rule) => h("tr", h("td", h("code", rule)))),
      ),
    ),
    more > 0 && h("p.hint", t("and_more", { n: more })),
    warnings.map((warning) => note("warning", say(warning))),
  ];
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
    found.read.map((line) => h("p.hint.read", say(line))),
    labelled &&
      h(
        "div.chips",
        found.categories.map(([name, count]) => h("span.chip", name, h("small", number(count)))),
        more > 0 && t("and_more", { n: more }),
      ),
    total > 0 &&
      h(
        "table.list",
        h("thead", h("tr", h("th", t("file.as_read")), labelled && h("th", t("category")))),
        h("tbody", found.samples.map(row)),
      ),
    found.unreadable > 0 &&
      note(
        "warning",
        h("strong", t("file.unreadable", found)),
        found.errors.map((error) => h("p", say(error))),
      ),
    found.blank > 0 && h("p.hint", t("file.blank", found)),
    total > 0 && found.stored && storedPreview(found.stored),
    found.warnings.map((warning) => note("warning", say(warning))),
  ];
}
