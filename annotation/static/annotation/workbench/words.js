// The words for verdicts and commands, and the two lines in which the workbench speaks.
import { $, make, setText } from "../../corpus/dom.js";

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
const KINDS = { rating: "", settlement: ", settling", table: ", from a table" };
const ERRORS = Object.fromEntries([...$("ask-error").options].map(({ value, text }) => [value, text.toLowerCase()]));

export const badge = (value) => make("span", `badge ${value}`, WORDS[value]);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const manner = ({ kind, source }) => (source ? ", accepting the machine's guess" : KINDS[kind]);

export function remarks({ produced, error, note }) {
  return [produced && `said [${produced}]`, ERRORS[error], note && `“${note}”`].filter(Boolean).join(", ");
}

export function commandButton(className, name, text, key) {
  const button = make("button", className, make("span", "", text), " ", make("kbd", "", key));
  button.dataset.command = name;
  return button;
}

export function say(text) {
  $("message").textContent = text;
  setText($("trouble"));
}

export function warn(text) {
  say("");
  setText($("trouble"), text);
}
