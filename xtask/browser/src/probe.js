// Runs before each page's own scripts. It holds animation frames back until the driver asks for some, since a software
// GPU would otherwise never catch up, and it times them.
(() => {
  const request = requestAnimationFrame;
  const held = new Set();
  let wanted = 0, times = [], drew = false, queue, finish;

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
    if (busy || times.length >= wanted) return held.add(callback);
    const start = performance.now();
    drew = false;
    callback(now);
    if (!drew) return;
    times.push(performance.now() - start);
    busy = true;
    queue.onSubmittedWorkDone().finally(() => {
      busy = false;
      times.length < wanted ? release() : finish(times);
    });
  });

  // Lets this many frames be drawn, and gives each one's milliseconds on the page's thread.
  window.drawFrames = (count) => new Promise((resolve) => {
    [wanted, times, finish] = [count, [], resolve];
    release();
  });
})();
