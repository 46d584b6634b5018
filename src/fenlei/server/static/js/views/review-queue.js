// Documents are fetched ahead and answers are saved behind, in order, so that no key waits.

import { CLIENT as client, authorName, post } from "../api.js";
import { clearComplaint, warn } from "../feedback.js";

const AHEAD = 3;

export class ReviewQueue {
  /** `onchange` is called when the current document changes; `onfault` when a save or undo fails. */
  constructor(only, onchange, onfault) {
    Object.assign(this, { only, onchange, onfault });
    this.ahead = [];
    this.skipped = new Set();
    this.unsaved = new Set();
    this.done = [];
    this.exhausted = false;
    this.held = 0; // by others, once none is left
    this.undoing = false;
    this.waitingKeys = []; // pressed for the document that an undo is bringing back
    this.failure = null;
    this.work = Promise.resolve();
  }

  get current() {
    return this.undoing ? undefined : this.ahead[0];
  }

  get answered() {
    return this.done.filter((step) => step.labels).length;
  }

  /** Look again, after a failure or when the pool may have grown. */
  resume() {
    Object.assign(this, { exhausted: false, failure: null });
    this.#then(async () => {
      for (let count = 0; count < AHEAD; count++) {
        await this.#fetch();
        if (this.failure) break; // another try would replace "Try again" under the pointer
      }
    });
  }

  /** Drop all but the first `kept` documents, whose guesses a new model would make differently. */
  renew(kept) {
    this.#then(() => {
      this.ahead.splice(kept);
      if (!kept) this.onchange();
    });
    this.resume();
  }

  /** Give today's names to all that it holds. Only the server can do so in a rule's text. */
  async rename(renamed) {
    const [present, rules] = [(name) => renamed.get(name) ?? name, []];
    const all = (names) => names && [...new Set(names.map(present))];
    for (const step of this.done) step.labels = all(step.labels);
    for (const item of [...this.ahead, ...this.done.map((step) => step.item)]) {
      const { suggestion, machine, evidence } = item;
      for (const name of ["ranking", "was", "order"]) item[name] = all(item[name]);
      item.recheck &&= present(item.recheck);
      item.chosen &&= new Set(all([...item.chosen]));
      if (machine) machine.labels = all(machine.labels);
      if (!suggestion) continue;
      const worstFirst = Object.entries(suggestion.scores).sort(([, a], [, b]) => a - b);
      suggestion.scores = Object.fromEntries(worstFirst.map(([name, p]) => [present(name), p]));
      suggestion.labels = all(suggestion.labels);
      evidence.category = present(evidence.category);
      rules.push(...evidence.rules);
    }
    if (!rules.length) return;
    const body = { text: rules.map(({ rule }) => rule).join("\n"), base: "", names: Object.fromEntries(renamed) };
    const { text } = await post("private/rules/renamed", body).catch(() => body);
    text.split("\n").forEach((rule, place) => (rules[place].rule = rule));
  }

  answer(labels) {
    const step = { item: this.ahead.shift(), labels };
    const { key, audit } = step.item;
    this.done.push(step);
    this.unsaved.add(key);
    this.#then(async () => {
      try {
        step.by = authorName();
        const { change, warnings } = await post("v1/review/answer", { key, labels, audit, client });
        step.change = change;
        if (warnings.length) warn(warnings);
        if (step.item.unsaved) clearComplaint();
      } catch (error) {
        this.done.splice(this.done.indexOf(step), 1);
        step.item.unsaved = true;
        this.#putBack(step.item);
        this.onfault(error, "save");
      }
      this.unsaved.delete(key);
    });
    this.#advance();
  }

  skip() {
    const item = this.ahead.shift();
    this.skipped.add(item.key);
    this.done.push({ item });
    this.#advance();
  }

  undo() {
    if (this.undoing || !this.done.length) return;
    this.undoing = true;
    this.#then(async () => {
      const step = this.done.at(-1);
      try {
        if (step?.change)
          await post("v1/review/undo", { key: step.item.key, by: step.by, client });
        this.undoing = false;
        if (step) this.#putBack(this.done.pop().item);
      } catch (error) {
        this.undoing = false;
        this.waitingKeys = [];
        if (error.status === 409) this.done.pop(); // it was taken back elsewhere
        this.onfault(error, "undo");
      }
      this.onchange();
    });
  }

  #putBack(item) {
    this.skipped.delete(item.key);
    this.ahead.unshift(item);
    this.onchange();
  }

  #advance() {
    this.onchange();
    this.#then(() => this.#fetch());
  }

  async #fetch() {
    if (this.exhausted || this.ahead.length >= AHEAD) return;
    const skip = [...this.skipped, ...this.unsaved, ...this.ahead.map((item) => item.key)];
    let item, held;
    try {
      ({ item, held } = await post("v1/review/next", { skip, only: this.only, client, ranking: true }));
      Object.assign(this, { exhausted: !item, held, failure: null });
    } catch (error) {
      this.failure = error;
    }
    const waiting = !this.ahead.length;
    if (item) this.ahead.push(item);
    if (waiting) this.onchange();
  }

  #then(task) {
    this.work = this.work.then(task);
  }
}
