//! Particles that are simulated, sorted and drawn on the GPU.

mod sort;

pub use sort::Sort;

use crate::{CameraUniform, scene::Emitter};
use bytemuck::{Pod, Zeroable};
use frameloom::{
    Buffer, BufferHandle, Declare, Dispatch, Draw, FrameData, GrowableBuffer, Pass, PassResult, Pipeline, Prepare,
    TextureHandle, Uniform, wgsl,
};
use glam::{Vec3, Vec4};
use wgpu::{BlendState, CompareFunction};

/// Moves the particles of some emitters, sorts them all by depth, and blends them over the picture as soft discs.
///
/// An emitter keeps `rate * lifetime` particles alive, rounded up, and starts as if it had always been running. Time
/// is the camera's time step, and the same frames give the same particles.
pub struct Particles {
    /// The emitters, which may change at any time. When one's number of particles changes, all start afresh.
    pub emitters: Vec<Emitter>,
    color: TextureHandle,
    depth: TextureHandle,
    camera: Uniform<CameraUniform>,
    /// Absent while there are no particles.
    uploaded: Option<GrowableBuffer<Source>>,
    state: BufferHandle,
    /// The emitters and the particles that the nodes were declared for.
    declared: [u32; 2],
    /// How many of the particles in `state` belong to each emitter.
    populations: Vec<u32>,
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
        let (emitters, uploaded, state, declared, populations) = Default::default();
        Self { emitters, color, depth, camera, uploaded, state, declared, populations }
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
        (self.declared, self.uploaded) = (self.counts()?, None);
        let [_, count] = self.declared;
        if count == 0 {
            return Ok(());
        }
        let emitters = self.uploaded.insert(GrowableBuffer::new(d, "emitters")).handle();
        let counts = d.uniform("particles.counts", self.declared);
        self.state = d.buffer("particles", Buffer::of::<[f32; 8]>(count as usize).persistent());
        let order = d.buffer("order", Buffer::of::<[u32; 2]>(count as usize));

        let shader = wgsl!("../../shaders/camera.wgsl", "../../shaders/particles/particles.wgsl");
        let simulate = Dispatch::new("particles.simulate", shader.clone()).threads(count, 1, 1);
        let simulate = simulate.bind("camera", self.camera).bind("counts", counts).bind("emitters", emitters);
        d.dispatch(simulate.bind("moving", self.state).bind("unsorted", order.overwrite()));
        Sort::new(order, count).add_nodes(d, "particles.sort")?;

        let discs = Pipeline::new(shader).blend(BlendState::ALPHA_BLENDING).depth_compare(CompareFunction::Greater);
        let draw = Draw::new("particles.draw").color(self.color).depth_read(self.depth).pipeline(discs);
        let draw = draw.bind("camera", self.camera).bind("counts", counts).bind("emitters", emitters);
        d.draw(draw.bind("particles", self.state).bind("order", order), move |_, recorder, _| {
            recorder.draw(0..6 * count, 0..1);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if self.counts()? != self.declared {
            p.declare_again();
            return Ok(());
        }
        let Some(uploaded) = &mut self.uploaded else { return Ok(()) };
        if !self.emitters.iter().map(population).eq(self.populations.iter().copied()) {
            self.populations = self.emitters.iter().map(population).collect();
            p.reset(self.state);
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
}
