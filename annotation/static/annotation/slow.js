// Slows sound without lowering its pitch, which would change how a phone sounds: waveform-similarity overlap-add
// (Verhelst and Roelands 1993).

const HOP = 0.012; // seconds between windows in the result, and how far each may shift to fit the one before

export function slowed(samples, rate, speed) {
  const hop = Math.round(HOP * rate);
  const stride = Math.ceil(rate / 12000);
  const result = new Float32Array(Math.ceil(samples.length / speed));
  const padded = new Float32Array(samples.length + 6 * hop);
  padded.set(samples, 2 * hop);
  const taper = Float32Array.from({ length: 2 * hop }, (_, index) => Math.sin((Math.PI * index) / (2 * hop)) ** 2);
  for (let centre = 0, follows = hop; centre < result.length + hop; centre += hop) {
    const ideal = Math.round(centre * speed) + hop;
    let [from, best] = [ideal, 0];
    for (let tried = ideal - (hop >> 1); tried <= ideal + (hop >> 1); tried += stride) {
      let [product, energy] = [0, 1e-9];
      for (let index = 0; index < hop; index += stride) {
        product += padded[tried + index] * padded[follows + index];
        energy += padded[tried + index] ** 2;
      }
      if (product / Math.sqrt(energy) > best) [from, best] = [tried, product / Math.sqrt(energy)];
    }
    const stop = Math.min(2 * hop, result.length + hop - centre);
    for (let index = Math.max(hop - centre, 0); index < stop; index++) {
      result[centre - hop + index] += padded[from + index] * taper[index];
    }
    follows = from + hop;
  }
  return result;
}
