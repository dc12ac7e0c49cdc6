export const $ = (id) => document.getElementById(id);

// An element with these classes. Text among the children stays text, and children that are falsy are left out.
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const WORDS = {
  "": "Not reviewed",
  valid: "Valid",
  mispronounced: "Mispronounced",
  "bad-recording": "Badly recorded",
  "cannot-judge": "Cannot judge",
  disputed: "Raters disagree",
  withdrawn: "Withdrawn",
};
export const SIGNS = { valid: "✓", mispronounced: "✕", "bad-recording": "!", "cannot-judge": "–", disputed: "?" };

export const badge = (value) => make("span", `badge ${value}`, WORDS[value]);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function say(text) {
  $("message").textContent = text;
  $("trouble").hidden = true;
}

export function warn(text) {
  say("");
  Object.assign($("trouble"), { textContent: text, hidden: false });
}
