// Drawing sound and EMA over a stretch of time. Each function fills its canvas.

const WINDOW = 0.006; // seconds: a broad-band spectrogram, which shows formants and bursts
const RANGE_DB = 55;
const HIGHEST = 10000; // Hz: above the peak of a child's /s/
const TRACE_COLOURS = ["#14616e", "#b45f06", "#7a4bab", "#2a6fc4", "#a52a2a", "#1c6b3c"];

export const topFrequency = (rate) => Math.min(HIGHEST, rate / 2);

export function cleared(canvas, width = canvas.clientWidth * devicePixelRatio, height = canvas.clientHeight * devicePixelRatio) {
  Object.assign(canvas, { width: Math.max(width, 1), height: Math.max(height, 1) });
  return canvas.getContext("2d");
}

export function drawWaveform(canvas, samples) {
  const context = cleared(canvas);
  const { width, height } = canvas;
  let peak = 300;
  for (let index = 0; index < samples.length; index++) peak = Math.max(peak, Math.abs(samples[index]));
  const scale = (height / 2 - 1) / peak;
  context.fillStyle = "#14616e";
  for (let x = 0; x < width; x++) {
    let [low, high] = [Infinity, -Infinity];
    const last = Math.min(Math.ceil(((x + 1) * samples.length) / width), samples.length - 1);
    for (let index = Math.floor((x * samples.length) / width); index <= last; index++) {
      low = Math.min(low, samples[index]);
      high = Math.max(high, samples[index]);
    }
    context.fillRect(x, height / 2 - high * scale, 1, Math.max((high - low) * scale, 1));
  }
}

// A function that fills `powers` with the power spectrum of a signal whose size is this power of two.
function fourier(size) {
  const cosines = Float64Array.from({ length: size / 2 }, (_, k) => Math.cos((2 * Math.PI * k) / size));
  const sines = Float64Array.from({ length: size / 2 }, (_, k) => -Math.sin((2 * Math.PI * k) / size));
  const reversed = new Uint32Array(size);
  for (let k = 1; k < size; k++) reversed[k] = (reversed[k >> 1] >> 1) | (k & 1 ? size >> 1 : 0);
  const [real, imaginary] = [new Float64Array(size), new Float64Array(size)];
  return (signal, powers) => {
    for (let k = 0; k < size; k++) real[k] = signal[reversed[k]];
    imaginary.fill(0);
    for (let half = 1, stride = size >> 1; half < size; half *= 2, stride >>= 1) {
      for (let first = 0; first < size; first += 2 * half) {
        for (let a = first, k = 0; a < first + half; a++, k += stride) {
          const x = real[a + half] * cosines[k] - imaginary[a + half] * sines[k];
          const y = real[a + half] * sines[k] + imaginary[a + half] * cosines[k];
          real[a + half] = real[a] - x;
          imaginary[a + half] = imaginary[a] - y;
          real[a] += x;
          imaginary[a] += y;
        }
      }
    }
    for (let k = 0; k < powers.length; k++) powers[k] = real[k] * real[k] + imaginary[k] * imaginary[k];
  };
}

export function drawSpectrogram(canvas, samples, rate) {
  const length = Math.round(WINDOW * rate);
  const size = 2 ** Math.ceil(Math.log2(length));
  const bins = Math.round((topFrequency(rate) / rate) * size);
  const columns = Math.max(Math.round(canvas.clientWidth / 1.5), 1);
  const taper = Float64Array.from({ length }, (_, index) => Math.sin((Math.PI * (index + 0.5)) / length) ** 2);
  const [powerSpectrum, frame, powers] = [fourier(size), new Float64Array(size), new Float32Array(columns * bins)];
  for (let column = 0; column < columns; column++) {
    const first = Math.round(((column + 0.5) * samples.length) / columns - length / 2);
    for (let index = 0, at = first; index < length; index++, at++) {
      frame[index] = at > 0 && at < samples.length ? (samples[at] - 0.97 * samples[at - 1]) * taper[index] : 0;
    }
    powerSpectrum(frame, powers.subarray(column * bins, (column + 1) * bins));
  }
  let loudest = 1;
  for (let index = 0; index < powers.length; index++) loudest = Math.max(loudest, powers[index]);
  const image = new ImageData(columns, bins);
  for (let column = 0; column < columns; column++) {
    for (let bin = 0; bin < bins; bin++) {
      const decibels = 10 * Math.log10(powers[column * bins + bin] / loudest);
      image.data[((bins - 1 - bin) * columns + column) * 4 + 3] = 255 * (1 + decibels / RANGE_DB); // black, more or less opaque
    }
  }
  cleared(canvas, columns, bins).putImageData(image, 0, 0);
}

// A band for each sensor, all on one scale of millimetres. `rows` are the stream's frames from `first` on.
export function drawTraces(canvas, stream, first, rows, { start, end }) {
  const context = cleared(canvas);
  const rank = (name) => [/^tongue/, /^jaw$/, /_lip$/, /./].findIndex((kind) => kind.test(name));
  const names = stream.names.toSorted((a, b) => rank(a) - rank(b)).slice(0, TRACE_COLOURS.length);
  const traces = names.flatMap((name, band) =>
    [0, 1].map((axis) => {
      const values = rows.filter((_, index) => index % stream.width === 2 * stream.names.indexOf(name) + axis);
      const known = values.filter((value) => !Number.isNaN(value)).sort();
      return { band, axis, values, centre: (known[0] + known.at(-1)) / 2, range: known.at(-1) - known[0] || 0 };
    }),
  );
  const height = canvas.height / (names.length + 0.4);
  const scale = (1.3 * height) / Math.max(5, ...traces.map((trace) => trace.range));
  for (const { band, axis, values, centre } of traces) {
    context.beginPath();
    values.forEach((value, index) => {
      const x = ((stream.time(first + index) - start) / (end - start)) * canvas.width;
      context[Number.isNaN(values[index - 1] ?? NaN) ? "moveTo" : "lineTo"](x, (band + 0.7) * height - (value - centre) * scale);
    });
    context.setLineDash(axis ? [] : [3, 3]);
    Object.assign(context, { strokeStyle: TRACE_COLOURS[band], lineWidth: (axis ? 1.5 : 1) * devicePixelRatio }).stroke();
  }
  Object.assign(context, { font: `${11 * devicePixelRatio}px system-ui`, textBaseline: "middle", strokeStyle: "#fff", lineWidth: 4 });
  context.setLineDash([]);
  names.forEach((name, band) => {
    context.fillStyle = TRACE_COLOURS[band];
    for (const paint of ["strokeText", "fillText"]) context[paint](name.replaceAll("_", " "), 4, (band + 0.7) * height);
  });
}
