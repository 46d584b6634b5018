// What was typed but not yet stored. It outlives its view, which is built anew at each visit.

const drafts = new Map();

/** Give a control its draft, or else `stored()`. A draft ends when the stored value changes. */
export function drafted(key, control, stored = () => "") {
  const property = control.type === "checkbox" ? "checked" : "value";
  const keep = () => drafts.set(key, { base: stored(), value: control[property] });
  function sync() {
    if (drafts.get(key)?.base !== stored()) drafts.delete(key);
    const value = drafts.get(key)?.value ?? stored();
    if (control[property] !== value) control[property] = value;
  }
  function clear() {
    drafts.delete(key);
    sync();
  }
  control.addEventListener("input", keep);
  sync();
  return { sync, clear };
}
