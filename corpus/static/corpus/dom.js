// Finding, making and filling elements. Text always stays text.

export const $ = (id) => document.getElementById(id);

// An element with these classes. Children that are falsy are left out.
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.flat().filter(Boolean));
  return element;
}

// Hides the element while it has no text. The same text again is not announced again by a screen reader.
export function setText(element, text = "") {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}
