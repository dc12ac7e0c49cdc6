// What the workbench is showing: the queue, the take, and the selected part of it.
// It sends "leave" and "open" between items, "take" and "selection" when those change, and "coming" for a next item.
import { $ } from "../../corpus/dom.js";
import { getJson, postJson } from "../../corpus/http.js";
import { Player } from "../player.js";
import { Recent } from "../streams.js";
import { say, warn } from "./words.js";

const AHEAD = 5; // items fetched before they are asked for
const ANNOUNCED = 2; // of those, the ones whose talking heads and references are fetched too
const CONTEXT = 0.25; // seconds heard either side of a phone
const states = new Recent();
const stateOf = (take) => states.load(take, () => getJson(`/takes/${take}/state`).then((state) => ({ ...state, read: Date.now() })));
export const middle = ({ start, end }) => (start + end) / 2;
// Whether an item's middle lies in a part. A guess about the whole take has no times, and lies in none.
export const holds = (part, item) => item.start !== null && part.start <= middle(item) && middle(item) < part.end;

class Bench extends EventTarget {
  queue = JSON.parse($("queue").textContent);
  items = this.queue.items.map(([take, label, span, done]) => ({ take, label, span, done }));
  at = this.queue.at;
  player = new Player({ canvas: $("fan") });
  state = null;
  selection = null; // { start, end, label, span }; without one, commands are about the whole take
  ready = false; // the item at `at` is the one on the screen
  undoable = []; // { at, undo() } for each thing done
  #turn = 0;
  #saving;

  get item() {
    return this.items[this.at];
  }

  tier(role, state = this.state) {
    return state.tiers.find((tier) => tier.role === role)?.labels ?? [];
  }

  // Words, then phones, then the others.
  get tiers() {
    const rank = ({ role }) => ["words", "phones", "other"].indexOf(role);
    return this.state.tiers.toSorted((a, b) => rank(a) - rank(b));
  }

  // The machine's guesses that something is wrong. A fault of the recording counts once, and not for each phone.
  get faults() {
    return this.state.suggestions.filter(({ suggestion, start }) => suggestion === "mispronounced" || (suggestion !== "valid" && start === null));
  }

  // The part of a take that a label or a span is, with both if they belong together.
  part({ label, span }, state = this.state) {
    const judged = state.spans.find((one) => one.id === span || (label && one.label === label));
    const tier = state.tiers.find(({ labels }) => labels.some((one) => one.id === (judged?.label ?? label)));
    const found = tier?.labels.find((one) => one.id === (judged?.label ?? label));
    const { start, end } = found ?? judged ?? {};
    return found || judged ? { start, end, label: found, tier, span: judged } : null;
  }

  async show(at, { play = true, moved = true } = {}) {
    const turn = ++this.#turn;
    [this.at, this.ready] = [at, false];
    this.player.pause();
    this.#tell("leave");
    if (moved) this.#keepPlace();
    try {
      this.player.prefetch(this.item.take);
      const state = await stateOf(this.item.take);
      if (turn !== this.#turn) return;
      const part = this.part(this.item, state);
      const [start, end] = part ? [part.start - CONTEXT, part.end + CONTEXT] : (state.trim ?? []);
      if (!(await this.player.open(state.id, start)) || turn !== this.#turn) return;
      [this.state, this.selection, this.ready] = [state, part, true];
      if (play) this.player.play(start, end);
      this.#tell("open");
      this.#tell("take");
      if (this.item.label && !part) say("That phone's label has been replaced. Select the phone again to judge it.");
      if (Date.now() - state.read > 2000) this.refresh(state.id);
      setTimeout(() => turn === this.#turn && this.#prefetch(), 30);
    } catch (error) {
      if (turn !== this.#turn) return;
      warn(`The item could not be loaded. ${error.message}`);
      const passing = [0, 401].includes(error.status) || error.status >= 500;
      if (passing) setTimeout(() => turn === this.#turn && this.show(at, { play }).then(() => this.ready && say("")), 2000);
    }
  }

  // The items that a verdict leads to: those not yet rated, unless the rater is going over old ground.
  following(limit) {
    const skipping = !this.queue.browsing && !this.item.done;
    const found = [];
    for (let at = this.at + 1; at < this.items.length && found.length < limit; at++) {
      if (!skipping || !this.items[at].done) found.push(at);
    }
    return found;
  }

  select(selection) {
    this.selection = selection;
    this.#tell("selection");
  }

  // Reads a take again, because it has changed or may have.
  async refresh(take) {
    states.delete(take);
    if (take !== this.state?.id) return;
    const promise = stateOf(take);
    const state = await promise.catch(() => null);
    if (state && states.get(take) === promise) this.update(state);
  }

  update(state) {
    states.set(state.id, Promise.resolve({ ...state, read: Date.now() }));
    if (state.id !== this.state.id || state.revision < this.state.revision) return;
    const { label, span } = this.selection ?? {};
    this.state = state;
    if (label || span) this.selection = this.part({ label: label?.id, span: span?.id });
    this.#tell("take");
  }

  async #prefetch() {
    for (const [index, at] of this.following(AHEAD).entries()) {
      const item = this.items[at];
      const state = await stateOf(item.take).catch(() => null);
      if (!state) return;
      await this.player.prefetch(item.take, this.part(item, state)?.start ?? state.trim?.[0]);
      if (index < ANNOUNCED) this.dispatchEvent(new CustomEvent("coming", { detail: state }));
    }
  }

  #keepPlace() {
    const { take, label } = this.item;
    if (this.queue.browsing) history.replaceState(null, "", `/takes/${take}/`);
    if (!this.state?.can.judge) return;
    const save = () => {
      onpagehide = null;
      postJson(`/review/queue/place?${this.queue.key}`, { take, label }, { keepalive: true }).catch(() => {});
    };
    clearTimeout(this.#saving);
    this.#saving = setTimeout(save, 400);
    onpagehide = save;
  }

  #tell(type) {
    this.dispatchEvent(new Event(type));
  }
}

export const bench = new Bench();
export const { player } = bench;
