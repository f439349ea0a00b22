// Runs before each page's own scripts. It holds animation frames back until the driver asks for some, since a software
// GPU would otherwise never catch up.
(() => {
  const request = requestAnimationFrame;
  const held = new Set();
  let wanted = 0, submits = 0, drew = false, queue, finish;

  const submit = GPUQueue.prototype.submit;
  GPUQueue.prototype.submit = function (commands) {
    queue = this;
    submits += 1;
    return submit.call(this, commands);
  };
  const acquire = GPUCanvasContext.prototype.getCurrentTexture;
  GPUCanvasContext.prototype.getCurrentTexture = function () {
    drew = true;
    return acquire.call(this);
  };

  const release = () => {
    held.forEach((callback) => requestAnimationFrame(callback));
    held.clear();
  };
  let busy = false;
  window.requestAnimationFrame = (callback) => request((now) => {
    if (busy || wanted === 0) return held.add(callback);
    drew = false;
    callback(now);
    if (!drew) return;
    wanted -= 1;
    busy = true;
    queue.onSubmittedWorkDone().finally(() => {
      busy = false;
      wanted > 0 ? release() : finish();
    });
  });

  const allow = (count) => new Promise((resolve) => {
    [wanted, finish] = [count, resolve];
    release();
  });

  // Has this many frames drawn. A viewer that has gone to sleep draws one for any key.
  window.drawFrames = async (count) => {
    const press = (type) => document.querySelector("canvas").dispatchEvent(new KeyboardEvent(type, { key: "x", code: "KeyX" }));
    const waker = setInterval(() => busy || ["keydown", "keyup"].forEach(press), 200);
    await allow(count);
    clearInterval(waker);
  };

  // Lets frames be drawn until the page has submitted nothing for three seconds.
  window.drawUntilAsleep = async () => {
    allow(Infinity);
    for (let before = -1; busy || submits !== before; ) {
      before = submits;
      await new Promise((go) => setTimeout(go, 3000));
    }
    wanted = 0;
  };
})();
