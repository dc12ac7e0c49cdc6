// Playing, and moving about in a take.
import { $ } from "../../corpus/dom.js";
import { bench, middle, player } from "./bench.js";
import { say, warn } from "./words.js";

const SPEEDS = new Map([[1, "1×"], [0.5, "½×"], [0.25, "¼×"]]);
const holding = (time) => (label) => label.start <= time && time < label.end;
const whole = () => bench.state.trim ?? [0, player.media.duration];

export const phoneAt = (time) => bench.tier("phones").find(holding(time));

export function playOrPause() {
  if (player.playing) return player.pause();
  if (bench.selection) return player.play(bench.selection.start, bench.selection.end);
  const [start, end] = whole();
  player.play(start, end, player.time > start && player.time < end - 0.05 ? player.time : start);
}

export const playWhole = () => player.play(...whole());

export function toggleLoop() {
  player.loop = !player.loop;
  $("loop").ariaPressed = player.loop;
  if (player.loop && bench.selection) player.play(bench.selection.start, bench.selection.end);
  else if (player.loop && !player.playing) playOrPause();
  else player.restart();
}

export function nextSpeed() {
  const speeds = [...SPEEDS.keys()];
  player.speed = speeds[(speeds.indexOf(player.speed) + 1) % speeds.length];
  $("speed").textContent = SPEEDS.get(player.speed);
  player.restart();
}

export function pick(part) {
  bench.select(part);
  if (player.loop) player.play(part.start, part.end);
  else player.seek(middle(part));
}

// The next or previous label in the selected tier or among the phones; in a take with none, the next judged stretch.
export function pickNeighbour(step) {
  const chosen = bench.selection;
  const labels = chosen?.tier?.labels ?? bench.tier("phones").filter((label) => label.phone);
  const [kind, items] = labels.length ? ["label", labels] : ["span", bench.state.spans.filter((span) => span.verdict)];
  if (!items.length) return say("This take has no phone labels. Mark a stretch with I and O.");
  const time = player.playing ? (step > 0 ? 0 : Infinity) : player.time;
  const near = step > 0 ? (items.find(({ end }) => end > time) ?? items[0]) : (items.findLast(({ start }) => start < time) ?? items.at(-1));
  const item = chosen?.[kind] ? items[items.indexOf(chosen[kind]) + step] : near;
  if (item) pick(bench.part({ [kind]: item.id }));
}

// The label nearest to the cursor in the tier above or below. With none selected, up is the words and down the phones.
export function pickInTier(step) {
  const tiers = bench.tiers.filter(({ labels }) => labels.length);
  const from = tiers.indexOf(bench.selection?.tier);
  const tier = from >= 0 ? tiers[from + step] : ((step > 0 && tiers.find(({ role }) => role === "phones")) || tiers[0]);
  const distance = ({ start, end }) => Math.max(start - player.time, player.time - end, 0);
  if (tier) pick(bench.part({ label: tier.labels.reduce((a, b) => (distance(b) < distance(a) ? b : a)).id }));
}

// Makes the cursor one edge of a selected stretch.
export function markEdge(edge) {
  const [start, end] = [bench.selection?.start ?? 0, bench.selection?.end ?? player.media.duration];
  const stretch = { start: start < player.time ? start : 0, end: end > player.time ? end : player.media.duration, [edge]: player.time };
  if (stretch.start < stretch.end) bench.select(stretch);
}

player.addEventListener("end", () => bench.selection && player.seek(middle(bench.selection)));
player.addEventListener("change", () => ($("play").textContent = player.playing ? "Pause" : "Play"));
player.addEventListener("time", () => ($("clock").textContent = `${player.time.toFixed(3)} s of ${player.media.duration.toFixed(2)}`));
player.addEventListener("error", ({ message }) => warn(message));
