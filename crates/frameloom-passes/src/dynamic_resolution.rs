use frameloom::{FrameData, Graph};
use glam::FloatExt;
use std::time::Duration;

/// Holds the GPU time of a frame by moving the render scale. Pair it with [`Taa::to`](crate::Taa::to).
///
/// The scale takes one of 24 values, so that the graph meets each size again. It starts at the highest, and stays
/// there on a device without `Features::TIMESTAMP_QUERY`.
#[derive(Clone, Debug)]
pub struct DynamicResolution {
    /// The GPU time to stay under.
    pub target: Duration,
    /// The least and the most render scale: 0.5 and 1 by default.
    pub range: [f32; 2],
    /// From 0 for the least scale.
    step: u32,
    /// The first frame whose time is still to come, and was taken at this step.
    awaited: u64,
    /// The latest times at this step in seconds, oldest first.
    times: Vec<f32>,
    /// How many times there have been at this step.
    count: u32,
    /// The most nodes that a frame at this step has run.
    most_nodes: usize,
    /// Whether this step was reached from below, and has not been judged yet.
    has_risen: bool,
    /// How many times it takes before the scale may rise. It grows while rises keep failing.
    patience: u32,
}

const STEPS: u32 = 24;
/// The frames that a decision rests on, so that a single slow one changes nothing.
const WINDOW: usize = 3;
/// A new scale aims this far under the target, so that noise does not move it straight back.
const HEADROOM: f32 = 0.95;

impl DynamicResolution {
    /// A controller for this GPU time a frame.
    pub fn new(target: Duration) -> Self {
        Self {
            target,
            range: [0.5, 1.0],
            step: STEPS - 1,
            awaited: 0,
            times: Vec::new(),
            count: 0,
            most_nodes: 0,
            has_risen: false,
            patience: 0,
        }
    }

    /// Turns the graph's timings on, reads them, and sets its render scale. Call it before each frame.
    pub fn update<D: FrameData>(&mut self, graph: &mut Graph<D>) {
        graph.settings_mut().timings = true;
        if let Some(timings) = graph.timings()
            && let Some(time) = timings.gpu
            && timings.frame >= self.awaited
        {
            let ran = timings.steps.iter().filter(|step| step.gpu.is_some()).flat_map(|step| &step.jobs);
            let nodes: usize = ran.map(|job| job.nodes.len()).sum();
            self.most_nodes = self.most_nodes.max(nodes);
            // A frame that is mostly reused says nothing of what a higher scale would cost, and a move would wake it.
            if time > self.target || nodes * 3 >= self.most_nodes {
                self.observe(timings.frame, time);
            }
        }
        let scale = self.scale_for(graph.frame_index());
        graph.set_render_scale(scale);
    }

    /// Takes a GPU time that you measured yourself. It may arrive any number of frames late.
    pub fn observe(&mut self, frame: u64, time: Duration) {
        if frame >= self.awaited {
            self.awaited = frame.saturating_add(1);
            self.times.drain(..self.times.len().saturating_sub(WINDOW - 1));
            self.count = self.count.saturating_add(1);
            self.times.push(time.as_secs_f32());
        }
    }

    /// Chooses the scale of the frame with this number, which is the next to be rendered.
    pub fn scale_for(&mut self, frame: u64) -> f32 {
        if let Ok(mut times) = <[f32; WINDOW]>::try_from(&self.times[..]) {
            times.sort_by(f32::total_cmp);
            let [_, median, slowest] = times;
            let is_over = median > self.target.as_secs_f32();
            let step = match is_over {
                true => self.highest_step(median),
                false if self.count >= self.patience => self.highest_step(slowest).max(self.step),
                false => self.step,
            };
            if std::mem::take(&mut self.has_risen) {
                self.patience = if is_over { (self.patience * 4).clamp(30, 2000) } else { 0 };
            }
            if step != self.step {
                (self.has_risen, self.step, self.awaited, self.count) = (step > self.step, step, frame, 0);
                self.most_nodes = 0;
                self.times.clear();
            }
        }
        self.scale_at(self.step)
    }

    /// The highest step at which a frame that takes `time` now would meet the target.
    ///
    /// Time is taken to follow the number of pixels. Part of it does not, so a move falls short and never overshoots.
    fn highest_step(&self, time: f32) -> u32 {
        let expected = |step| time * (self.scale_at(step) / self.scale_at(self.step)).powi(2);
        (0..STEPS).rfind(|&step| expected(step) <= self.target.as_secs_f32() * HEADROOM).unwrap_or(0)
    }

    fn scale_at(&self, step: u32) -> f32 {
        let [a, b] = self.range;
        let (least, most) = if a <= b { (a, b) } else { (b, a) };
        most.lerp(least, (STEPS - 1 - step) as f32 / (STEPS - 1) as f32)
    }
}
