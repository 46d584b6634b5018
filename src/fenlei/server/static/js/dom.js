// Elements are built only here. A string child always becomes a text node, never markup.

const SVG = "http://www.w3.org/2000/svg";

/** `spec` is a tag with classes, as in "button.primary". The attributes may be left out. */
export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

/** Replace an element's children. Null and false are left out. */
export function fill(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...present);
  return element;
}

export const button = (spec, label, onclick, attributes = {}) =>
  h(`button${spec}`, { type: "button", onclick, ...attributes }, label);

export const form = (spec, submit, ...children) => {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event.submitter);
  };
  return h(`form${spec}`, { onsubmit }, children);
};

export const field = (label, control) => h("label.field", h("span", label), control);

export function select(options, value, onchange) {
  const element = h(
    "select",
    { onchange },
    options.map(([v, name]) => h("option", { value: v }, name)),
  );
  element.value = value;
  return element;
}

export function checkbox(label, checked, hint, onchange) {
  const box = h("input", { type: "checkbox", checked, onchange });
  return { box, element: h("label.check", box, h("span", label, hint && h("small", hint))) };
}

export const meter = (share) => h("span.meter", h("span", { vars: { share } }));

export const heading = (title, hint, ...actions) =>
  h("div.heading", h("div", h("h2", title), hint && h("p.hint", hint)), actions);

/**
 * Listen for single keys, except while the user types or a dialog is open. Only those in `held`
 * repeat.
 */
export function onKeys(signal, handle, held = []) {
  const listener = (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return;
    if (event.repeat && !held.includes(key)) return;
    if (event.target.closest("input, textarea, select") || document.querySelector("dialog[open]"))
      return;
    if (["enter", " "].includes(key) && event.target.closest("button, a, summary")) return;
    if (handle(key, event)) event.preventDefault();
  };
  document.addEventListener("keydown", listener, { signal });
}

/** Safari ends a composition before the key that ends it comes, and tells it only by this code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

let composition = null;
let endComposition = () => {};
addEventListener("compositionstart", () => {
  composition ??= new Promise((resolve) => (endComposition = resolve));
});
for (const name of ["compositionend", "focusout"]) {
  addEventListener(name, () => {
    composition = null;
    endComposition();
  });
}

/** Wait for an input method: its letters are no text yet, and a redrawn box would lose them. */
export const composed = () => composition;

/** Call `work` after a pause in the typing, and never on half a word. */
export function afterTyping(work, milliseconds = 250) {
  let latest = 0;
  return async () => {
    const own = ++latest;
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    await composed();
    if (own === latest) work();
  };
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "vars") {
      for (const [key, each] of Object.entries(value)) element.style.setProperty(`--${key}`, each);
    } else if (name.startsWith("on")) {
      if (value) element.addEventListener(name.slice(2), value);
    } else if (name.startsWith("aria-") || (value != null && value !== false)) {
      element.setAttribute(name, value);
    }
  }
  return fill(element, rest);
}
