//! Particles that are simulated, sorted and drawn on the GPU.

mod sort;
mod view;

pub use self::{sort::Sort, view::ParticleView};

use crate::{CameraUniform, World, scene::Emitter};
use bytemuck::{Pod, Zeroable};
use frameloom::{
    Buffer, BufferHandle, Declare, Dispatch, FrameData, GrowableBuffer, NodeHandle, Pass, PassResult, Prepare, Shader,
    TextureHandle, Uniform, Value, wgsl,
};
use glam::{Vec3, Vec4};
use view::Drawing;

/// Moves the particles of some emitters, sorts them all by depth, and blends them over the picture as soft discs.
///
/// An emitter keeps `rate * lifetime` particles alive, rounded up, and starts as if it had always been running. Time
/// is the camera's time step, and the same frames give the same particles.
pub struct Particles {
    /// The emitters, which may change at any time. When one's number of particles changes, all start afresh.
    pub emitters: Vec<Emitter>,
    camera: Uniform<CameraUniform>,
    audience: Audience,
    /// Absent while there are no particles.
    simulation: Option<Simulation>,
    /// The emitters and the particles that the nodes were declared for.
    declared: [u32; 2],
    /// How many of the simulated particles belong to each emitter.
    populations: Vec<u32>,
}

/// Who draws the particles.
enum Audience {
    /// This pass does.
    Own(Box<Drawing>),
    /// Each [`ParticleView`] that reads this does.
    Views(Value<Option<Cloud>>),
}

struct Simulation {
    cloud: Cloud,
    emitters: GrowableBuffer<Source>,
    time_step: Uniform<f32>,
    node: NodeHandle,
    /// Whether a frame has given birth to the particles.
    has_run: bool,
}

/// What it takes to draw the particles.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cloud {
    state: BufferHandle,
    emitters: BufferHandle,
    counts: Uniform<[u32; 2]>,
    count: u32,
}

fn shader() -> Shader {
    wgsl!("../../shaders/camera.wgsl", "../../shaders/particles/particles.wgsl")
}

/// An emitter as shaders see it.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct Source {
    color: [Vec4; 2],
    position: Vec3,
    radius: f32,
    velocity: Vec3,
    spread: f32,
    acceleration: Vec3,
    lifetime: f32,
    size: [f32; 2],
    /// Its first particle, and how many it has.
    particles: [u32; 2],
}

impl Source {
    fn new(emitter: &Emitter, first: u32) -> Self {
        let Emitter { color, position, radius, velocity, spread, acceleration, lifetime, size, .. } = *emitter;
        let particles = [first, population(emitter)];
        Self { color, position, radius, velocity, spread, acceleration, lifetime, size, particles }
    }
}

fn population(emitter: &Emitter) -> u32 {
    (emitter.rate * emitter.lifetime).ceil() as u32
}

impl Particles {
    /// The most particles of all emitters together: what WebGPU's default limits let a shader bind.
    pub const MOST: u32 = 1 << 22;

    /// Draws over `color`, behind what `depth` holds. They may be multisampled. It has no emitters yet.
    pub fn new(color: TextureHandle, depth: TextureHandle, camera: Uniform<CameraUniform>) -> Self {
        Self::seen_by(Audience::Own(Box::new(Drawing::new(color, depth, camera))), camera)
    }

    /// Only simulates, once for all views of a scene, by the time step of this world's [`View`](crate::View). Add it
    /// after that view, and a [`ParticleView`] for each view after it.
    pub fn shared(world: World) -> Self {
        Self::seen_by(Audience::Views(world.shared.particles), world.camera)
    }

    fn seen_by(audience: Audience, camera: Uniform<CameraUniform>) -> Self {
        Self { emitters: Vec::new(), camera, audience, simulation: None, declared: [0; 2], populations: Vec::new() }
    }

    /// Sets the emitters.
    #[must_use]
    pub fn with_emitters(self, emitters: impl IntoIterator<Item = Emitter>) -> Self {
        Self { emitters: emitters.into_iter().collect(), ..self }
    }

    /// How many emitters and particles there are.
    fn counts(&self) -> Result<[u32; 2], String> {
        let is_sound =
            |emitter: &Emitter| [emitter.rate, emitter.lifetime].iter().all(|x| (0.0..=f32::MAX).contains(x));
        if let Some(index) = self.emitters.iter().position(|emitter| !is_sound(emitter)) {
            return Err(format!("emitter {index} has a negative or endless rate or lifetime: give it 0 or more"));
        }
        match self.emitters.iter().map(|emitter| u64::from(population(emitter))).sum::<u64>() {
            total if total <= u64::from(Self::MOST) => Ok([self.emitters.len() as u32, total as u32]),
            total => Err(format!("{total} particles are past the limit of {}: lower a rate or lifetime", Self::MOST)),
        }
    }
}

impl<D: FrameData> Pass<D> for Particles {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        (self.declared, self.simulation) = (self.counts()?, None);
        if let Audience::Views(shared) = self.audience {
            d.publishes(shared);
        }
        let [_, count] = self.declared;
        if count == 0 {
            return Ok(());
        }
        let (emitters, time_step) = (GrowableBuffer::new(d, "emitters"), d.uniform("time_step", 0.0));
        let cloud = Cloud {
            state: d.buffer("particles", Buffer::of::<[f32; 8]>(count as usize).persistent()),
            emitters: emitters.handle(),
            counts: d.uniform("particles.counts", self.declared),
            count,
        };
        let simulate = Dispatch::new("particles.simulate", shader()).entry("simulate").threads(count, 1, 1);
        let simulate = simulate.bind("time_step", time_step).bind("counts", cloud.counts);
        let node = d.dispatch(simulate.bind("emitters", cloud.emitters).bind("moving", cloud.state));
        self.simulation = Some(Simulation { cloud, emitters, time_step, node, has_run: false });
        match &mut self.audience {
            Audience::Own(drawing) => drawing.declare(d, cloud),
            Audience::Views(_) => Ok(()),
        }
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if self.counts()? != self.declared {
            p.declare_again();
            return Ok(());
        }
        let cloud = self.simulation.as_ref().map(|simulation| simulation.cloud);
        match &self.audience {
            Audience::Own(drawing) if cloud.is_some() => drawing.prepare(p)?,
            Audience::Own(_) => {}
            Audience::Views(shared) => p.publish(*shared, cloud),
        }
        let Some(Simulation { cloud, emitters: uploaded, time_step, node, has_run }) = &mut self.simulation else {
            return Ok(());
        };
        let seconds = p.uniform_value(self.camera)?.time_step.max(0.0);
        p.set(*time_step, seconds);
        if !self.emitters.iter().map(population).eq(self.populations.iter().copied()) {
            self.populations = self.emitters.iter().map(population).collect();
            p.reset(cloud.state);
            *has_run = false;
        }
        if seconds == 0.0 && *has_run {
            p.settled(*node);
        }
        let mut first = 0;
        for (index, emitter) in self.emitters.iter().enumerate() {
            let source = Source::new(emitter, first);
            first += source.particles[1];
            match uploaded.get(index) {
                None => uploaded.push(source),
                Some(old) if *old == source => {}
                Some(_) => uploaded.get_mut(index).into_iter().for_each(|old| *old = source),
            }
        }
        Ok(uploaded.upload(p)?)
    }

    fn submitted(&mut self) {
        self.simulation.iter_mut().for_each(|simulation| simulation.has_run = true);
    }
}
