// A list of any length. Only the rows in sight exist, and their pages are fetched as they are needed.

import { h } from "../dom.js";

const PAGE = 100;
const SPARE_ROWS = 8;
const MOST_PIXELS = 16e6; // browsers make no element taller

export class DocumentList {
  element = h("ul.found", { "role": "listbox", "aria-multiselectable": true });
  total = 0;
  /** The keys that have been on the screen. */
  seen = new Set();
  #pages = new Map();
  #shown = new Map();
  #load;

  /** `render(row, place)` makes an element, and `mark(element, row, place)` brings it up to date. */
  constructor(signal, render, mark) {
    Object.assign(this, { render, mark });
    for (const name of ["scroll", "resize"])
      addEventListener(name, () => this.draw(), { signal, passive: true });
  }

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row")) || 64;
  }

  get length() {
    return Math.min(this.total, Math.floor(MOST_PIXELS / this.#rowHeight));
  }

  at(place) {
    return this.#pages.get(Math.floor(place / PAGE))?.rows?.[place % PAGE];
  }

  /** The first page to ask for, so that the rows in sight stay in sight. */
  get pageInSight() {
    const start = Math.floor(this.#inSight()[0] / PAGE) * PAGE;
    return { start, count: PAGE };
  }

  /** `load({ start, count })` gives further pages like the `first`, which has that `start`. */
  show(first, start, load) {
    this.#load = load;
    this.total = first.total;
    this.#pages = new Map([[start / PAGE, first]]);
    this.element.style.setProperty("--rows", this.length);
    this.draw();
  }

  reveal(place) {
    const top = this.element.getBoundingClientRect().top + place * this.#rowHeight;
    const bar = document.querySelector(".ticked")?.offsetHeight ?? 0;
    const [above, below] = [top - 2 * this.#rowHeight, top + this.#rowHeight + bar + 16 - innerHeight];
    scrollBy(0, above < 0 ? above : Math.max(below, 0));
    this.draw();
  }

  #inSight() {
    const top = -this.element.getBoundingClientRect().top / this.#rowHeight;
    const bounded = (place) => Math.max(Math.min(place, this.length), 0);
    return [Math.floor(top), Math.floor(top + innerHeight / this.#rowHeight)].map(bounded);
  }

  draw() {
    const [first, end] = this.#inSight();
    const [low, high] = [Math.max(first - SPARE_ROWS, 0), Math.min(end + SPARE_ROWS, this.length)];
    const [before, elements] = [this.#shown, []];
    this.#shown = new Map();
    for (let place = low; place < high; place++) {
      const row = this.at(place);
      if (!row) {
        this.#fetch(Math.floor(place / PAGE));
        continue;
      }
      const about = JSON.stringify([row, place]);
      const element = before.get(about) ?? this.render(row, place);
      element.style.setProperty("--place", place);
      this.mark(element, row, place);
      this.#shown.set(about, element);
      elements.push(element);
      if (place >= first && place < end) this.seen.add(row.key);
    }
    // Rows that stay are not moved, so that a click on one is not lost.
    for (const [about, element] of before) if (!this.#shown.has(about)) element.remove();
    elements.forEach((element, place) => {
      const standing = this.element.children[place];
      if (standing !== element) this.element.insertBefore(element, standing ?? null);
    });
  }

  /** One at a time, so that a long drag asks only for where it ends. */
  async #fetch(number) {
    const pages = this.#pages;
    if (pages.has("busy") || pages.has(number)) return;
    pages.set("busy", true);
    try {
      pages.set(number, await this.#load({ start: number * PAGE, count: PAGE }));
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 2000)); // the frame says why
    }
    pages.delete("busy");
    if (this.element.isConnected) this.draw();
  }
}
