// Giving verdicts, on the selected part or else on the whole take.
import { $ } from "../../corpus/dom.js";
import { getJson } from "../../corpus/http.js";
import { outbox } from "../outbox.js";
import { bench, holds, middle, player } from "./bench.js";
import { ask } from "./dialogs.js";
import { phoneAt } from "./transport.js";
import { WORDS, count, say } from "./words.js";

let note = ""; // goes with the next verdict

export function nameOf(part) {
  if (!part) return bench.state.name;
  if (part.label) return part.label.phone ? `/${part.label.phone}/` : `“${part.label.text}”`;
  return `${part.start.toFixed(2)} to ${part.end.toFixed(2)} s`;
}

// What has been said of a part, or of the take.
export function judged(part = bench.selection) {
  if (!part) return bench.state.judged;
  const same = (span) => Math.abs(span.start - part.start) + Math.abs(span.end - part.end) < 0.001;
  return part.span ?? bench.state.spans.find(same) ?? { verdict: "", ratings: [], history: [] };
}

// The rater's own latest verdict, even if it has not reached the server yet.
export function mine(part = bench.selection) {
  const waiting = outbox.waiting.filter(({ take }) => take === bench.state.id);
  const undone = new Set(waiting.map(({ undoes }) => undoes));
  const unsent = waiting.findLast(({ key, undoes, start }) => !undoes && !undone.has(key) && start === part?.start);
  return unsent ?? judged(part).ratings.findLast(({ mine, kind }) => mine && kind !== "table");
}

function address(part) {
  if (!part) return { take: bench.state.id };
  const { start, end, label } = part;
  return { take: bench.state.id, start, end, span: judged(part).id, label: label?.phone ? label.id : undefined };
}

// Puts verdicts in the outbox, and notes which of the queue's items they finish.
function give(verdicts, items, done = true) {
  const sent = outbox.add(verdicts);
  const before = items.map((item) => item.done);
  for (const item of items) item.done = done;
  const undo = () => {
    outbox.add(sent.map(({ take, key }) => ({ take, value: "withdrawn", undoes: key })));
    items.forEach((item, index) => (item.done = before[index]));
    say(`Undone: ${count(sent.length, "verdict")}.`);
  };
  bench.undoable.push({ at: bench.at, undo });
}

function isTheItem(part) {
  const own = bench.part(bench.item);
  return own ? own.start === part?.start && own.end === part.end : !part === !bench.item.label;
}

// A verdict on the queue's item leads to the next. One on anything else leads back to the item.
function conclude(part, verdict, others = []) {
  const settles = $("settle").checked && judged(part).verdict === "disputed";
  const [finished, [next]] = [isTheItem(part), bench.following(1)];
  give([...others, { ...address(part), note, kind: settles ? "settlement" : "rating", ...verdict }], finished ? [bench.item] : []);
  note = "";
  const told = `${nameOf(part)}: ${WORDS[verdict.value].toLowerCase()}.`;
  if (finished && next !== undefined) {
    say(told);
    return bench.show(next);
  }
  const left = bench.items.filter(({ done }) => !done).length;
  say(finished ? `${told} This is the end of the queue${left ? `; ${count(left, "item")} before it not rated by you` : ""}.` : told);
  if (player.loop) player.pause();
  bench.select(bench.part(bench.item));
}

export async function judge(value) {
  const part = bench.selection;
  if (part && part.start === part.end) return say("A point has no length to judge: select a stretch.");
  if (!part || value !== "mispronounced") return conclude(part, { value });
  const { produced = "", error } = mine() ?? {};
  const guess = bench.faults.find((one) => holds(part, one));
  const hint = guess?.produced ? `The machine heard [${guess.produced}].` : "";
  const entered = await ask(`${nameOf(part)} is mispronounced`, hint, { produced, error: error || "substitution", note });
  if (entered) conclude(part, { value, ...entered });
}

export async function addNote() {
  const [part, own] = [bench.selection, mine()];
  const given = own && own.value !== "withdrawn";
  const entered = await ask(`A note on ${nameOf(part)}`, given ? "" : "It is saved with your verdict.", { note: own?.note || note });
  if (!entered) return;
  if (!given) {
    note = entered.note;
    return say("The note is saved when you give your verdict.");
  }
  const { value, kind, source, produced, error } = own;
  give([{ ...address(part), value, kind, source, produced, error, note: entered.note }], []);
  say("The note is added to your verdict.");
}

export function withdraw() {
  const part = bench.selection;
  const own = mine() && mine().value !== "withdrawn";
  if (!own && !judged().ratings.some(({ kind }) => kind === "table")) return say("You have given no verdict on this.");
  give([{ ...address(part), value: "withdrawn", kind: own ? "rating" : "table" }], isTheItem(part) ? [bench.item] : [], false);
  say(`${nameOf(part)}: ${own ? "your" : "the table's"} verdict is withdrawn.`);
}

export function accept() {
  const part = bench.selection;
  const within = (one) => !part || holds(part, one);
  if (!bench.state.suggestions.some(within)) return say("There is no suggestion for this.");
  const source = "suggestion";
  if (bench.faults.some((one) => one.suggestion === "bad-recording")) return conclude(part, { value: "bad-recording", source });
  const found = bench.faults.filter(within);
  const verdictOf = ({ produced }) => ({ value: "mispronounced", produced, error: produced ? "substitution" : "", source });
  if (part) return conclude(part, found.length ? verdictOf(found[0]) : { value: "valid", source });
  // A phone that the rater has judged keeps the rater's verdict.
  const phones = found.filter(({ start }) => start !== null).map((one) => [one, bench.part({ label: phoneAt(middle(one))?.id }) ?? one]);
  const open = phones.filter(([, phone]) => !mine(phone));
  const wrong = found.length > phones.filter(([, phone]) => mine(phone)?.value === "valid").length;
  conclude(null, { value: wrong ? "mispronounced" : "valid", source }, open.map(([one, phone]) => ({ ...address(phone), ...verdictOf(one) })));
}

export async function acceptTheRest() {
  const { items } = await getJson(`/review/queue/acceptable?${bench.queue.key}`);
  const name = ({ take, label }) => `${take} ${label || 0}`;
  const clean = new Set(items.map(name));
  const unsent = new Set(outbox.waiting.map(({ take }) => take));
  const chosen = bench.items.filter((item) => clean.has(name(item)) && !item.done && !unsent.has(item.take));
  if (!chosen.length) return say("No unjudged item in this queue has been passed by the machine.");
  const number = count(chosen.length, bench.item.label ? "phone" : "take");
  if (!(await ask(`Mark ${number} valid?`, "The machine found no fault in them, and nobody has judged them. The verdicts will be yours."))) return;
  give(chosen.map(({ take, label }) => ({ take, label: label || undefined, value: "valid", source: "suggestion" })), chosen);
  say(`${number} marked valid.`);
  bench.select(bench.selection);
}

export async function undo() {
  const last = bench.undoable.pop();
  if (!last) return say("There is nothing to undo.");
  await last.undo();
  if (last.at !== bench.at || !bench.ready) await bench.show(last.at);
  else bench.select(bench.selection);
}

bench.addEventListener("leave", () => (note = ""));
outbox.addEventListener("sent", ({ detail: verdicts }) => {
  for (const take of new Set(verdicts.map(({ take }) => take))) bench.refresh(take);
});
