// The two dialogs: one that asks for a few values, and one that shows something.
import { $ } from "../../corpus/dom.js";

// Shows the fields that `values` names. Resolves to what was entered, or to null if the user cancels.
export function ask(title, text, values = {}) {
  const dialog = $("ask");
  const { elements } = dialog.querySelector("form");
  [$("ask-title").textContent, $("ask-text").textContent] = [title, text];
  for (const row of dialog.querySelectorAll("[data-field]")) {
    const name = row.dataset.field;
    row.hidden = elements[name].disabled = !(name in values);
    if (name in values) elements[name].value = values[name];
  }
  dialog.showModal();
  dialog.querySelector("input:enabled")?.focus();
  dialog.querySelector("input:enabled")?.select();
  return new Promise((resolve) => {
    const entered = () => Object.fromEntries(Object.keys(values).map((name) => [name, elements[name].value]));
    dialog.onsubmit = ({ submitter }) => resolve(submitter.value ? entered() : null);
    dialog.oncancel = () => resolve(null);
    dialog.onkeydown = (event) => {
      if (event.key !== "Enter" || !event.target.matches("select")) return;
      event.preventDefault();
      dialog.querySelector("button").click();
    };
  });
}

export function sheet(title, ...content) {
  $("sheet-title").textContent = title;
  $("sheet-body").replaceChildren(...content.flat().filter(Boolean));
  $("sheet").showModal();
}
