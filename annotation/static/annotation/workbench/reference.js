// The reference's take of the same prompt, beside this one and in step with its cursor.
import { $ } from "../../corpus/dom.js";
import { Player } from "../player.js";
import { bench, player } from "./bench.js";
import { caption } from "./picture.js";
import { say, warn } from "./words.js";

const reference = new Player({ canvas: $("reference-fan") });
let comparing = false;
let anchors = null; // rising times in this take, and the matching times in the reference's

// When the sound first and last comes within 20 dB of its peak, leaving out what is trimmed or masked.
async function speech({ audio, duration }, { trim, masks = [] } = {}) {
  const [start, end] = trim ?? [0, duration];
  if (!audio) return [start, end];
  const samples = await audio.between(start, Math.min(end, start + 60));
  for (const mask of masks) samples.fill(0, ...mask.map((time) => Math.max(time - start, 0) * audio.rate));
  const step = Math.round(audio.rate / 50);
  const powers = Array.from({ length: samples.length / step }, (_, index) =>
    samples.subarray(index * step, (index + 1) * step).reduce((sum, value) => sum + value * value, 0),
  );
  const floor = Math.max(...powers) / 100;
  const edges = [powers.findIndex((power) => power > floor), powers.findLastIndex((power) => power > floor) + 1];
  return edges[0] < 0 ? [start, end] : edges.map((index) => start + (index * step) / audio.rate);
}

function followCursor() {
  if (!anchors) return;
  const [ours, theirs] = anchors;
  const at = Math.max(ours.findLastIndex((time) => time <= player.time), 0);
  const pace = player.time > ours[0] && at + 1 < ours.length ? (theirs[at + 1] - theirs[at]) / (ours[at + 1] - ours[at]) : 1;
  reference.seek(theirs[at] + (player.time - ours[at]) * pace);
}

export async function openReference() {
  const { state } = bench;
  const shown = comparing && state.reference;
  anchors = null;
  reference.pause();
  $("reference").hidden = $("hear").hidden = !shown;
  $("compare").ariaPressed = comparing;
  if (!shown || !(await reference.open(state.reference.id))) return;
  const phones = [bench.tier("phones", state).filter(({ phone }) => phone), state.reference.phones];
  const found =
    phones[0].length && phones[0].length === phones[1].length
      ? phones.map((labels) => labels.flatMap(({ start, end }) => [start, end]))
      : await Promise.all([speech(player.media, state), speech(reference.media)]);
  if (state.id !== bench.state.id) return;
  anchors = found;
  followCursor();
}

export async function toggleComparison() {
  comparing = !comparing;
  if (comparing && !bench.state.reference) say("The reference has no take of this prompt.");
  await openReference();
}

export async function hearReference() {
  if (!bench.state.reference) return say("The reference has no take of this prompt.");
  if (!comparing) await toggleComparison();
  player.pause();
  reference.speed = player.speed;
  reference.play();
}

bench.addEventListener("open", () => openReference().catch((error) => warn(error.message)));
bench.addEventListener("coming", ({ detail: state }) => comparing && state.reference && reference.prefetch(state.reference.id));
bench.addEventListener("leave", () => reference.pause());
player.addEventListener("time", followCursor);
reference.addEventListener("time", () => caption(reference, $("reference-caption"), `Reference ${bench.state.reference?.speaker}`));
reference.addEventListener("end", followCursor);
reference.addEventListener("error", ({ message }) => warn(message));
