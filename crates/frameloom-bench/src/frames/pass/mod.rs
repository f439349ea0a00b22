//! A pass of a frame file as a pass of the library.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use frameloom::{
    BufferHandle, Declare, FrameData, Handle, Material, NodeHandle, Pass, PassResult, Prepare, Resources,
    TextureHandle, Uniform,
};

use self::{arrays::MovingAsset, described::Generated, rays::Rays};
use super::{Access, FALLBACK, Form, Load, PassSpec, Spec, geometry::Geometry, objects::Asset, raw::Program, state};

/// The data of one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tick {
    /// What every pass's result depends on.
    pub number: u32,
    /// What the passes that stand still depend on instead.
    pub epoch: u32,
    /// A bit for each skippable pass that is skipped, by its position modulo 64.
    pub skipped: u64,
    /// A bit for each pass whose parameters differ all the same, by its position modulo 64.
    pub nudged: u64,
}

impl Tick {
    /// A frame in which every parameter changes, as races need.
    pub fn moving(number: u32) -> Self {
        Self { number, epoch: number, skipped: 0, nudged: 0 }
    }

    /// The number in the parameters of the pass at this position.
    pub fn number_for(&self, position: usize, is_still: bool) -> u32 {
        let nudge = (self.nudged >> (position % 64) & 1) as u32;
        (if is_still { self.epoch } else { self.number }) ^ nudge << 15
    }

    /// Whether the pass at this position is skipped.
    pub fn skips(&self, pass: &PassSpec, position: usize) -> bool {
        pass.when.is_some() && self.skipped >> (position % 64) & 1 == 1
    }
}

impl FrameData for Tick {
    type Data<'a> = Tick;
}

/// A phase of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// `declare`.
    Declare,
    /// `prepare`.
    Prepare,
    /// The node's own code, if it has any.
    Execute,
    /// `submitted`, which can only panic.
    Submitted,
}

/// A way to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Return an error.
    Error,
    /// Panic.
    Panic,
    /// Record a command that cannot run. Outside [`Phase::Execute`] it is an error.
    Invalid,
}

/// When and how a pass fails on purpose.
pub type Fault = (Phase, Manner);

/// The pass that a [`Stage`](super::Stage) makes of each [`PassSpec`].
pub struct SpecPass {
    /// How it fails, until this is taken away again.
    pub fault: Option<Fault>,
    /// Added to the number that its uniform holds.
    pub nudges: u32,
    /// Whether its code draws one triangle of its two, if it may.
    pub draws_half: bool,
    /// Whether it gives its node a key, where that can cover what its code does.
    pub gives_key: bool,
    /// A number in its described shader that changes nothing.
    pub revision: u32,
    spec: Arc<Spec>,
    position: usize,
    /// By the position of the resource.
    handles: Arc<[Handle]>,
    /// By the position of the resource.
    assets: Arc<[Option<Asset>]>,
    params: Uniform<[u32; 4]>,
    extent: Option<Uniform<[f32; 2]>>,
    /// What its parameters are in this frame.
    values: [u32; 4],
    generated: Option<Generated>,
    /// By the name of the binding.
    moving: BTreeMap<String, MovingAsset>,
    material: Option<Material>,
    rays: Option<Rays>,
    node: NodeHandle,
    salt: u32,
    is_still: bool,
    geometry: Geometry<BufferHandle>,
    /// The area that its shader works over.
    area: [u32; 2],
    own: Option<(Program, wgpu::BindGroupLayout)>,
}

/// Adds the attachments of a pass, and says whether it is skippable. The three kinds of node share no trait.
macro_rules! attach {
    ($this:expr, $node:expr, $color:ident) => {{
        let node = $this.pass().accesses.iter().fold($node, |node, access| match access.role {
            Role::Color => node.$color($this.texture(access)),
            Role::Resolve => node.resolve_to($this.texture(access)),
            Role::Depth => node.depth($this.texture(access)),
            Role::DepthRead => node.depth_read($this.texture(access)),
            Role::Stencil => node.stencil($this.texture(access)),
            Role::StencilRead => node.stencil_read($this.texture(access)),
            _ => node,
        });
        skippable!($this, if $this.pass().multiview { node.multiview() } else { node })
    }};
}

macro_rules! skippable {
    ($this:expr, $node:expr) => {
        if $this.pass().when.is_some() { $node.skippable() } else { $node }
    };
}

mod arrays;
mod described;
mod raw;
mod rays;

impl SpecPass {
    pub(super) fn new(spec: Arc<Spec>, position: usize, handles: Arc<[Handle]>, assets: Arc<[Option<Asset>]>) -> Self {
        let pass = &spec.passes[position];
        let (salt, is_still) = (pass.salt(), spec.is_still(pass));
        let (fault, nudges, draws_half, gives_key, params, extent, node, area, own) = Default::default();
        let (revision, values, generated, moving, material, rays) = Default::default();
        Self {
            revision,
            values,
            generated,
            moving,
            material,
            rays,
            fault,
            nudges,
            draws_half,
            gives_key,
            spec,
            position,
            handles,
            assets,
            params,
            extent,
            node,
            salt,
            is_still,
            geometry: Geometry::PLAIN,
            area,
            own,
        }
    }

    fn pass(&self) -> &PassSpec {
        &self.spec.passes[self.position]
    }

    fn texture(&self, access: &Access) -> TextureHandle {
        let Handle::Texture(mut handle) = self.handles[access.index] else { return TextureHandle::default() };
        handle = access.mip.map_or(handle, |mip| handle.mip(mip));
        handle = access.layer.map_or(handle, |layer| handle.layer(layer));
        handle = if access.previous { handle.previous() } else { handle };
        handle = if access.optional { handle.or(FALLBACK) } else { handle };
        if let Some(format) = self.spec.format(access).filter(|_| access.other_view) {
            handle = handle.view_format(format.0);
        }
        if self.pass().is_raw() && (access.role.is_sampled() || access.role.is_storage()) {
            handle = handle.view_dimension(self.spec.of(access).view_dimension(access));
        }
        match access.load {
            _ if access.clears_to_grey() => handle.clear_to(self.spec.clear_color(access)),
            Load::Keep => handle,
            Load::Clear => handle.clear(),
            Load::Overwrite => handle.overwrite(),
        }
    }

    fn buffer(&self, access: &Access) -> BufferHandle {
        let Handle::Buffer(mut handle) = self.handles[access.index] else { return BufferHandle::default() };
        handle = if access.previous { handle.previous() } else { handle };
        handle = if access.optional { handle.or_zeros() } else { handle };
        match access.load {
            Load::Keep => handle,
            Load::Clear => handle.clear(),
            Load::Overwrite => handle.overwrite(),
        }
    }

    fn handle(&self, access: &Access) -> Handle {
        match self.handles[access.index] {
            Handle::Texture(_) => self.texture(access).into(),
            Handle::Buffer(_) => self.buffer(access).into(),
        }
    }

    fn sizes<'a>(&'a self, resources: &'a Resources) -> impl Fn(&Access) -> [u32; 2] + 'a {
        |access| resources.size(self.texture(access))
    }

    /// Fails if it should, or says whether to record something invalid.
    fn fail(&self, now: Phase) -> Result<bool, &'static str> {
        match self.fault.filter(|&(phase, _)| phase == now) {
            None => Ok(false),
            Some((Phase::Execute, Manner::Invalid)) => Ok(true),
            // Unlike `panic!`, this prints nothing.
            Some((_, Manner::Panic)) => std::panic::resume_unwind(Box::new("a planted panic")),
            Some(_) => Err("a planted error"),
        }
    }
}

impl Pass<Tick> for SpecPass {
    fn name(&self) -> &str {
        &self.pass().name
    }

    fn declare(&mut self, d: &mut Declare<Self, Tick>) -> PassResult {
        self.fail(Phase::Declare)?;
        self.geometry = Geometry::of(&self.spec, self.pass(), |access| self.buffer(access));
        self.params = d.uniform("params", [0; 4]);
        let has_extent = self.pass().accesses.iter().any(|access| access.form == Form::Extent);
        self.extent = has_extent.then(|| d.uniform("extent", [1.0; 2]));
        self.rays =
            (self.pass().traces && !self.pass().is_raw()).then(|| Rays::declare(d, &self.pass().name, self.params));
        self.material = self.material();
        self.node = if self.pass().is_raw() { self.declare_raw(d) } else { self.declare_described(d) };
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, tick: &Tick) -> PassResult {
        self.fail(Phase::Prepare)?;
        if self.own.is_none() && self.pass().is_raw() {
            let program = Program::new(p.device(), &self.spec, self.pass());
            self.own = program.map(|program| (program.clone(), program.layout()));
        }
        self.area = state::area(&self.spec, self.pass(), self.sizes(p));
        let number = tick.number_for(self.position, self.is_still);
        self.geometry.vertices = if self.draws_half && !state::covers(self.pass()) { 3 } else { 6 };
        self.values = [number.wrapping_add(self.nudges << 16), self.salt, self.area[0], self.area[1]];
        if !self.pass().params.is_per_draw() || self.pass().is_raw() {
            p.set(self.params, self.values);
        }
        self.moving.values_mut().try_for_each(|asset| asset.place(self.values[0]))?;
        self.rays.iter_mut().for_each(|rays| rays.place(p, number));
        self.extent.inspect(|&extent| p.set(extent, self.area.map(|side| (side << (number >> 1 & 1)) as f32)));
        let binds_asset = || self.pass().accesses.iter().any(|access| self.assets[access.index].is_some());
        if self.gives_key && !(self.pass().is_raw() && binds_asset()) {
            // A planted fault is in the code too, and so are the scissor and per-draw data.
            let per_draw = self.pass().params.is_per_draw().then_some(self.values);
            let code = (self.area, self.draws_half, self.fault.is_some(), per_draw);
            p.set_key(self.node, BuildHasherDefault::<DefaultHasher>::default().hash_one(code));
        }
        if tick.skips(self.pass(), self.position) {
            p.skip(self.node);
        }
        Ok(())
    }

    fn submitted(&mut self) {
        _ = self.fail(Phase::Submitted);
    }
}
