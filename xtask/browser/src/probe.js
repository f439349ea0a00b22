// Runs before each page's own scripts. It holds animation frames back until the driver asks for some, since a software
// GPU would otherwise never catch up.
(() => {
  const request = requestAnimationFrame;
  const held = new Set();
  let wanted = 0, drew = false, queue, finish;

  const submit = GPUQueue.prototype.submit;
  GPUQueue.prototype.submit = function (commands) {
    queue = this;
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

  // Lets this many frames be drawn.
  window.drawFrames = (count) => new Promise((resolve) => {
    [wanted, finish] = [count, resolve];
    release();
  });
})();
