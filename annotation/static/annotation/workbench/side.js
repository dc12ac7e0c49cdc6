// The words around the pictures: where we are, what has been said of the item, and whether all is saved.
import { outbox } from "../outbox.js";
import { bench, middle, player } from "./bench.js";
import { sheet } from "./dialogs.js";
import { $, WORDS, badge, count, make } from "./dom.js";
import { undoEdit } from "./editing.js";
import { faults, judged, mine, nameOf } from "./judging.js";

const KINDS = { rating: "", settlement: ", settling", table: ", from a table" };
const ERRORS = Object.fromEntries([...$("ask-error").options].map(({ value, text }) => [value, text.toLowerCase()]));
const HINTS = {
  take: "One key gives a verdict and plays the next item. To judge one phone, click it or press Shift and an arrow.",
  part: "A verdict here is about this part only. The rest of a valid take still counts for the model.",
};
const when = (at) => new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

function commandButton(name, text, key) {
  const button = make("button", "small", `${text} `, make("kbd", "", key));
  button.dataset.command = name;
  return button;
}

function remarks({ produced, error, note }) {
  return [produced && `said [${produced}]`, ERRORS[error], note && `“${note}”`].filter(Boolean).join(", ");
}

function drawHeading() {
  const { state } = bench;
  $("prompt").textContent = $("prompt").title = state.prompt || "(no prompt)";
  const own = state.blind ? "Yours: " : "";
  Object.assign($("in-force"), { className: `badge ${state.judged.verdict}`, textContent: own + WORDS[state.judged.verdict], hidden: false });
  Object.assign($("speaker-link"), { textContent: state.speaker.name, href: state.speaker.url });
  Object.assign($("session-link"), { textContent: state.session.name, href: state.session.url });
  Object.assign($("take-link"), { textContent: state.name, href: `/takes/${state.id}/` });
  $("simulated").hidden = !state.simulated;
  $("judging").hidden = !state.can.judge;
  $("correct").hidden = !state.can.edit;
}

function suggestions() {
  const { state, selection } = bench;
  if (!state.suggestions.length) return [];
  const concerns = (one) => !selection || one.start === null || (selection.start <= middle(one) && middle(one) < selection.end);
  const line = ({ suggestion, target, produced, reason }) =>
    make("p", "", reason || (produced ? `/${target}/ sounds like [${produced}].` : `${target && `/${target}/: `}${WORDS[suggestion]}.`));
  const lines = faults().filter(concerns).map(line);
  const buttons = make("p", "row", commandButton("accept", "Accept", "A"), commandButton("acceptRest", "Accept the rest", "⇧A"));
  return [make("h3", "", "The machine's guess"), ...(lines.length ? lines : [make("p", "", "No fault found.")]), state.can.judge && buttons];
}

function drawDetails() {
  const { state, selection } = bench;
  const { verdict, ratings } = judged();
  const word = selection?.label?.phone && bench.tier("words").find(({ start, end }) => start <= middle(selection) && middle(selection) < end);
  $("target").textContent = selection ? `${nameOf(selection)}${word ? ` in “${word.text}”` : ""}` : "The whole take";
  $("whole").hidden = !selection;
  $("settling").hidden = verdict !== "disputed";
  const author = ({ kind, mine, rater }) => (kind === "table" ? "From a table" : `${mine ? "You" : rater}${KINDS[kind]}`);
  const rating = (one) => make("p", "", badge(one.value), ` ${author(one)}`, make("small", "muted", remarks(one)));
  const warnings = [...player.media.problems, ...state.warnings, ...new Set(state.tiers.map(({ doubt }) => doubt))].filter(Boolean);
  const content = [
    ...(ratings.length ? [make("h3", "", state.blind ? "Your rating" : "Ratings"), ...ratings.map(rating)] : []),
    state.blind && make("p", "muted", "You rate blind: other raters and the machine are hidden."),
    ...suggestions(),
    warnings.length && make("h3", "", "Warnings"),
    ...warnings.map((text) => make("p", "", text)),
    state.can.judge && !ratings.length && !state.suggestions.length && make("p", "muted", selection ? HINTS.part : HINTS.take),
  ];
  $("details").replaceChildren(...content.filter(Boolean));
  drawProgress();
}

function drawProgress() {
  const done = bench.items.filter((item) => item.done).length;
  $("position").textContent = `${bench.at + 1} of ${bench.items.length}${done ? `, ${done} rated by you` : ""}`;
  const value = bench.ready && mine()?.value;
  for (const button of $("judging").querySelectorAll("[aria-pressed]")) button.ariaPressed = button.dataset.command === value;
}

function drawOutbox() {
  const [waiting, { failure }] = [outbox.waiting.length, outbox];
  const signedOut = [401, 403].includes(failure?.status);
  $("saved").textContent = waiting ? `${waiting} to send` : "✓ Saved";
  $("unsent").hidden = !(waiting && failure);
  const cause = signedOut ? "You are signed out." : "The server cannot be reached.";
  $("unsent").firstElementChild.textContent = `${cause} ${count(waiting, "verdict")} will be kept here and sent later.`;
  $("unsent").lastElementChild.hidden = !signedOut;
  if (waiting) drawProgress();
}

export function showHistory() {
  const { state } = bench;
  const latest = state.can.edit && state.edits.find(({ undone }) => !undone);
  const undo = Object.assign(make("button", "small", "Undo"), { onclick: () => ($("sheet").close(), undoEdit(latest.id)) });
  const verdicts = (name, { history }) =>
    history.map((one) => {
      const what = one.undo ? "took a verdict back" : [WORDS[one.value].toLowerCase() + KINDS[one.kind], remarks(one)].filter(Boolean).join(", ");
      return { at: one.at, who: one.rater, text: `${name}: ${what}` };
    });
  const events = [
    ...verdicts("The take", state.judged),
    ...state.spans.flatMap((span) => verdicts(nameOf(bench.part({ span: span.id })), span)),
    ...state.edits.map((one) => ({ at: one.at, who: one.who, text: one.summary, button: one === latest && undo })),
  ].sort((a, b) => new Date(b.at) - new Date(a.at));
  const row = ({ at, who, text, button }) => make("tr", "", make("td", "muted nowrap", when(at)), make("td", "", who), make("td", "", `${text} `, button));
  sheet(`History of ${state.name}`, events.length ? make("table", "", make("tbody", "", events.map(row))) : make("p", "", "Nothing has been judged or changed yet."));
}

$("settle").checked = bench.queue.settling;
bench.addEventListener("take", drawHeading);
for (const type of ["take", "selection"]) bench.addEventListener(type, drawDetails);
bench.addEventListener("leave", drawProgress);
outbox.addEventListener("change", drawOutbox);
drawOutbox();
