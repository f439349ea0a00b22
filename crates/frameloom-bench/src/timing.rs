//! Times contenders frame by frame, interleaved, and checks that they made the same result.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use frameloom::{FrameData, Graph};
use serde::{Deserialize, Serialize};
use wgpu::{BufferUsages, Features};

use crate::{
    frames::{Stage, Tick},
    gpu,
    snapshot::{Object, Snapshot},
};

/// One way to render a workload.
pub trait Contender {
    /// Records and submits the frame of this number, through [`submit`] or [`render`].
    fn frame(&mut self, number: u32, clock: Option<&Clock>) -> Result<()>;

    /// Waits for the GPU, if it has a device of its own.
    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    /// What the frames so far have made.
    fn result(&mut self) -> Result<Snapshot>;
}

/// Contenders with their names.
pub type Field = Vec<(&'static str, Box<dyn Contender>)>;

impl Contender for Stage {
    fn frame(&mut self, number: u32, clock: Option<&Clock>) -> Result<()> {
        render(&mut self.graph, &Tick::moving(number), &self.target, clock)
    }

    fn result(&mut self) -> Result<Snapshot> {
        Snapshot::take(self.graph.device(), [("output", Object::Texture(self.target.clone()))])
    }
}

/// Submits a frame's commands, between the clock's timestamps if there is one.
pub fn submit(queue: &wgpu::Queue, commands: impl IntoIterator<Item = wgpu::CommandBuffer>, clock: Option<&Clock>) {
    match clock {
        Some(clock) => queue.submit([clock.stamp(0)].into_iter().chain(commands).chain([clock.stamp(1)])),
        None => queue.submit(commands),
    };
}

/// Renders a graph's frame, between the clock's timestamps if there is one.
pub fn render<D: FrameData>(
    graph: &mut Graph<D>,
    data: &D::Data<'_>,
    target: &wgpu::Texture,
    clock: Option<&Clock>,
) -> Result<()> {
    let Some(Clock { queue, .. }) = clock else { return Ok(graph.render(data, target).map(drop)?) };
    let mut frame = graph.record(data, target)?.context("the frame was skipped")?;
    submit(queue, frame.take_commands(), clock);
    frame.submitted();
    Ok(())
}

/// Two GPU timestamps around one submit.
pub struct Clock {
    device: wgpu::Device,
    queue: wgpu::Queue,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    mapped: wgpu::Buffer,
}

impl Clock {
    /// `None` on a device without timestamps.
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        device.features().contains(Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS).then(|| {
            Self {
                device: device.clone(),
                queue: frameloom_testing::queue_of(device),
                queries: device.create_query_set(&descriptor),
                resolved: gpu::buffer(device, 16, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
                mapped: gpu::buffer(device, 16, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            }
        })
    }

    fn stamp(&self, index: u32) -> wgpu::CommandBuffer {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.write_timestamp(&self.queries, index);
        if index == 1 {
            encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.mapped, 0, None);
        }
        encoder.finish()
    }

    fn elapsed(&self) -> Result<Duration> {
        self.mapped.map_async(wgpu::MapMode::Read, .., drop);
        gpu::wait(&self.device)?;
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&self.mapped.get_mapped_range(..)?);
        self.mapped.unmap();
        let nanoseconds = end.saturating_sub(start) as f64 * f64::from(self.queue.get_timestamp_period());
        Ok(Duration::from_nanos(nanoseconds as u64))
    }
}

/// The figures of one contender: times in microseconds, unless its row says otherwise.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    /// Who was timed.
    pub contender: String,
    /// The median.
    #[serde(deserialize_with = "figure")]
    pub median: f64,
    /// The first and third quartiles.
    #[serde(deserialize_with = "figures")]
    pub quartiles: [f64; 2],
}

/// JSON has `null` for what is not a number.
fn figure<'a, D: serde::Deserializer<'a>>(from: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(f64::NAN))
}

fn figures<'a, D: serde::Deserializer<'a>>(from: D) -> Result<[f64; 2], D::Error> {
    Ok(<[Option<f64>; 2]>::deserialize(from)?.map(|figure| figure.unwrap_or(f64::NAN)))
}

impl Sample {
    /// Sums up some times.
    pub fn new(contender: &str, mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        let at =
            |quarter: usize| times.get(times.len() * quarter / 4).map_or(f64::NAN, |time| time.as_secs_f64() * 1e6);
        Self { contender: contender.into(), median: at(2), quartiles: [at(1), at(3)] }
    }

    /// A figure that was counted or modelled, and so has no spread.
    pub fn exact(contender: &str, value: f64) -> Self {
        Self { contender: contender.into(), median: value, quartiles: [value; 2] }
    }
}

/// How long some work took.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let started = Instant::now();
    let value = work()?;
    let elapsed = started.elapsed();
    drop(value);
    Ok(elapsed)
}

/// How long a race runs.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most turns that each contender gets.
    pub rounds: u32,
    /// The time after which no round is begun, once there have been three.
    pub budget: Duration,
}

impl Effort {
    /// Enough for a figure.
    pub const FULL: Self = Self { rounds: 100, budget: Duration::from_millis(700) };
    /// Enough to see that a race runs.
    pub const QUICK: Self = Self { rounds: 1, budget: Duration::ZERO };

    /// Counts rounds until the effort is spent.
    pub fn rounds(self) -> impl Iterator<Item = u32> {
        let started = Instant::now();
        (0..self.rounds).take_while(move |&round| round < 3 || started.elapsed() < self.budget)
    }

    /// Times each contender: on the GPU with a clock, else from the start of the frame to the return of its submit.
    /// The GPU is idle when each frame begins. It fails unless all end with the same result.
    pub fn race(self, device: &wgpu::Device, field: &mut Field, clock: Option<&Clock>) -> Result<Vec<Sample>> {
        // A turn's first frame is not timed: it brings the contender back into the CPU's caches.
        let turn = if self.rounds > 1 { 4 } else { 2 };
        let frame = |(name, contender): &mut (&str, Box<dyn Contender>), number| {
            let cpu = time(|| contender.frame(number, clock)).context(name.to_owned())?;
            contender.wait()?;
            clock.map_or_else(|| gpu::wait(device).map(|()| cpu), Clock::elapsed)
        };
        for entrant in field.iter_mut() {
            frame(entrant, 0)?;
        }
        let mut times = vec![Vec::new(); field.len()];
        for round in self.rounds() {
            for (entrant, times) in field.iter_mut().zip(&mut times) {
                for step in 0..turn {
                    times.extend(Some(frame(entrant, 1 + round * turn + step)?).filter(|_| step > 0));
                }
            }
        }
        same_results(field)?;
        Ok(field.iter().zip(times).map(|((name, _), times)| Sample::new(name, times)).collect())
    }
}

/// Fails unless every contender has made what the first has.
pub fn same_results(field: &mut Field) -> Result<()> {
    let Some(((first, reference), others)) = field.split_first_mut() else { return Ok(()) };
    let expected = reference.result()?;
    others.iter_mut().try_for_each(|(name, contender)| {
        contender.result()?.compare(&expected).with_context(|| format!("{name} disagrees with {first}"))
    })
}

/// A contender made of a function that renders a frame, and the objects that hold its result.
pub fn contender(
    device: &wgpu::Device,
    result: impl IntoIterator<Item = Object>,
    frame: impl FnMut(u32, Option<&Clock>) -> Result<()> + 'static,
) -> Box<dyn Contender> {
    struct Simple<F>(wgpu::Device, Vec<Object>, F);

    impl<F: FnMut(u32, Option<&Clock>) -> Result<()>> Contender for Simple<F> {
        fn frame(&mut self, number: u32, clock: Option<&Clock>) -> Result<()> {
            self.2(number, clock)
        }

        fn result(&mut self) -> Result<Snapshot> {
            Snapshot::take(&self.0, self.1.iter().map(|object| ("the result", object.clone())))
        }
    }

    Box::new(Simple(device.clone(), result.into_iter().collect(), frame))
}
