// Choosing a document's categories, in Review, in Use and for a suspect.

import { button, fill, h, isComposing } from "./dom.js";
import { action, attempt, dialog } from "./feedback.js";
import { breakable, matching, similarTo, spelled } from "./names.js";
import { categories, nameOf, project } from "./project.js";
import { shownPath } from "./tree.js";
import { chance, t } from "./wording.js";

const DIGITS = "1234567890";
const MOST_OTHERS = 14;
const MOST_MATCHES = 50;
const SHORT_NAME = 8;

// A click on these leaves the focus where it is, so that Enter still confirms.
const KEEP_FOCUS = { onmousedown: (event) => event.preventDefault() };

/**
 * The order is settled here, once, so that no digit or button changes its meaning on a document.
 * With several labels a pick toggles a name in the set `chosen`; with one it is the answer.
 */
export function categoryPicker({ names, likely, scores, chosen, keyed, onanswer, ontoggle }) {
  const examples = new Map(project.overview.categories.map((each) => [each.name, each.examples]));
  const commonest = names.toSorted((a, b) => (examples.get(b) ?? 0) - (examples.get(a) ?? 0));
  const known = new Set(names);
  const order = [...new Set([...likely.filter((name) => known.has(name)), ...commonest])];
  const few = names.length <= DIGITS.length;
  const numbered = few ? lastingDigits(names) : order.slice(0, DIGITS.length);
  const rest = few ? [] : order.slice(DIGITS.length);
  const [choices, others] = [h("div.choices"), h("div.others")];
  choices.classList.toggle(
    "long",
    names.some((name) => name.length > SHORT_NAME),
  );
  let shown = MOST_OTHERS;

  /** A name that was typed is wanted, whether or not it is ticked already. */
  function pick(name, typed = false) {
    if (!project.overview.multi_label) return onanswer([name]);
    if (typed || !chosen.delete(name)) chosen.add(name);
    draw();
    ontoggle?.();
  }

  function choice(name, digit) {
    const score = scores?.get(name);
    const label = [
      keyed && digit && h("kbd", digit),
      h("span", breakable(name)),
      score >= 0.01 && h("small", chance(score)),
    ];
    return button(".choice", label, () => pick(name), {
      ...KEEP_FOCUS,
      "aria-pressed": chosen.has(name),
      "title": shownPath(name),
    });
  }

  function draw() {
    const buttons = () => [...choices.children, ...others.children];
    const focused = buttons().indexOf(document.activeElement);
    const further = new Set([...rest.slice(0, shown), ...chosen]);
    for (const name of numbered) further.delete(name);
    const showAll = () => {
      shown = rest.length;
      draw();
    };
    fill(
      choices,
      numbered.map((name, place) => name && choice(name, DIGITS[place])),
    );
    fill(
      others,
      Array.from(further, (name) => choice(name)),
      rest.length > shown &&
        button(".quiet.small", t("picker.all", { n: names.length }), showAll, KEEP_FOCUS),
    );
    buttons()[focused]?.focus();
  }

  function press(key) {
    const name = key.length === 1 && numbered[DIGITS.indexOf(key)];
    if (name) pick(name);
    return Boolean(name);
  }

  draw();
  const offered = () => [...new Set([...order, ...chosen])];
  const finder = categoryFinder(offered, (name) => pick(name, true), keyed);
  return { finder, lists: [choices, others], press, order };
}

/** The picker with its own buttons, to correct a text's labels. */
export function corrector({ chosen, ranking, teach }) {
  const several = project.overview.multi_label;
  const confirm = action(".primary", t("use.teach"), () => teach([...chosen]));
  const { finder, lists } = categoryPicker({
    names: categories(),
    likely: ranking,
    chosen,
    onanswer: (answer) => attempt(confirm, () => teach(answer)),
    ontoggle: () => confirm.focus(),
  });
  const none = action("", t("reports.status.none"), () => teach([]));
  return h("div.answers.compact", h("div.row", finder, none, several && confirm), lists);
}

/** Each category keeps its digit in this browser, renamed or not. A new one takes a free digit. */
function lastingDigits(names) {
  const key = `digit keys ${project.overview.name}`;
  const before = JSON.parse(localStorage.getItem(key)) ?? [];
  const slots = before.map((slot) => (names.includes(slot?.name) ? slot : null));
  const lacks = (name) => names.includes(name) && !slots.some((slot) => slot?.name === name);
  before.forEach((slot, place) => {
    if (slot && !slots[place] && lacks(nameOf(slot.id))) slots[place] = { ...slot, name: nameOf(slot.id) };
  });
  const ids = new Map(project.overview.categories.map(({ name, id }) => [name, id]));
  for (const name of names.filter(lacks))
    slots[[...slots, null].indexOf(null)] = { name, id: ids.get(name) ?? `1:${name}` };
  localStorage.setItem(key, JSON.stringify(slots));
  return slots.map((slot) => slot?.name);
}

/**
 * A box that completes. A new name is never the first choice: it takes a second Enter. With several
 * labels so does a name that was only begun, since the Enter after a pick stores the answer.
 */
function categoryFinder(names, pick, keyed) {
  const list = h("div.matches", { role: "listbox", id: "matches", hidden: true, ...KEEP_FOCUS });
  let [options, active, steered] = [[], -1, false];

  function search() {
    const typed = input.value.trim();
    const found = typed ? matching(typed, names()).slice(0, MOST_MATCHES) : [];
    options = found.map((name) => ({ name, label: shownPath(name) }));
    if (typed && !spelled(typed, names()))
      options.push({ name: typed, label: h("em", t("picker.create", { name: typed })) });
    const option = ({ name, label }, place) =>
      h("div", { role: "option", id: `match-${place}`, onclick: () => take(name) }, label);
    fill(list, options.map(option));
    list.hidden = !options.length;
    input.ariaExpanded = options.length > 0;
    activate(found.length ? 0 : -1);
    steered = false;
  }
  function enter({ name }) {
    if (steered || !project.overview.multi_label || spelled(input.value, [name])) return take(name);
    input.value = name;
    search();
  }
  function activate(place) {
    steered = true;
    list.children[active]?.removeAttribute("aria-selected");
    const option = list.children[(active = place)];
    option?.setAttribute("aria-selected", true);
    option?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", option?.id ?? "");
  }
  function close() {
    input.value = "";
    search();
    input.blur();
  }
  async function take(name) {
    if (names().includes(name)) {
      close();
      return pick(name);
    }
    // The box keeps the keys until the server has answered, so that none picks meanwhile.
    const similar = await similarTo(name);
    if (input.value.trim() !== name) return;
    close();
    if (!similar) return pick(name);
    const choose = (chosen) => () => {
      box.close();
      pick(chosen);
    };
    const box = dialog(
      t("picker.similar", { name, similar }),
      h(
        "div.row",
        button(".primary", t("picker.use", { similar }), choose(similar), { autofocus: true }),
        button("", t("picker.create", { name }), choose(name)),
      ),
    );
  }
  function onkeydown(event) {
    const { key } = event;
    if (isComposing(event) || (key !== "Escape" && !options.length)) return;
    if (key === "Escape") close();
    else if (key === "Enter" && active >= 0) enter(options[active]);
    else if (key === "Enter" || key === "ArrowDown") activate((active + 1) % options.length);
    else if (key === "ArrowUp") activate((active > 0 ? active : options.length) - 1);
    else return;
    event.preventDefault();
  }
  const input = h("input", {
    "role": "combobox",
    "autocomplete": "off",
    "placeholder": t("picker.find"),
    "aria-label": t("picker.find"),
    "aria-controls": list.id,
    "oninput": search,
    onkeydown,
  });
  return h("div.finder", input, keyed && h("kbd", "C"), list);
}
