// Watches the workbench from outside: its pixels, and the sound on its way to the speaker. Runs before the page does.
const connect = AudioNode.prototype.connect;
const start = AudioBufferSourceNode.prototype.start;
const frame = () => new Promise(requestAnimationFrame);
let tap;
let soundBegins = 0; // when the latest sound is set to begin, on the page's clock

AudioNode.prototype.connect = function (target) {
  connect.call(this, (tap ??= new AnalyserNode(this.context, { fftSize: 32 })));
  return connect.call(this, target);
};
AudioBufferSourceNode.prototype.start = function (when) {
  soundBegins = performance.now() + 1000 * Math.max(when - this.context.currentTime, 0);
  return start.call(this, when);
};

window.probe = {
  // Milliseconds from the next key until another take has been painted and its sound has begun.
  async nextItem() {
    const timeline = document.getElementById("timeline");
    const shown = timeline.dataset.take;
    const { timeStamp } = await new Promise((resolve) => addEventListener("keydown", resolve, { once: true, capture: true }));
    do await frame();
    while (timeline.dataset.take === shown || soundBegins < timeStamp);
    await new Promise((resolve) => setTimeout(resolve)); // after that frame's painting
    return Math.max(performance.now(), soundBegins) - timeStamp;
  },

  // Frames a second on which the cursor moved, until the take ends.
  async frameRate() {
    const cursor = document.getElementById("cursor");
    const moves = [];
    for (let place = cursor.style.transform; document.getElementById("play").textContent === "Pause"; ) {
      const now = await frame();
      if (place !== (place = cursor.style.transform)) moves.push(now);
    }
    return (1000 * (moves.length - 1)) / (moves.at(-1) - moves[0]);
  },

  // For a take whose sound rises from 0 to 1 in `seconds`, and whose frame n has the grey level n: how many frames
  // the picture is from the sound being heard, at each of the next few paintings.
  async lags(seconds, rate) {
    const canvas = document.getElementById("fan");
    const samples = new Float32Array(32);
    const lags = [];
    for (let painted = 0; painted < 20; painted++) {
      await frame();
      const rendered = tap.context.currentTime;
      tap.getFloatTimeDomainData(samples);
      const { contextTime, performanceTime } = tap.context.getOutputTimestamp();
      const unheard = rendered - contextTime - (performance.now() - performanceTime) / 1000;
      const level = canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[0];
      const sounding = performance.now() > soundBegins + 1000 * unheard + 20;
      if (sounding && rendered === tap.context.currentTime) lags.push(Math.abs(level - (samples[31] * seconds - unheard) * rate));
    }
    return lags;
  },
};
