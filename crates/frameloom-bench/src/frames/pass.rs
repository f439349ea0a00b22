//! A pass of a frame file as a pass of the library.

use std::sync::Arc;

use frameloom::{
    Binding, BufferHandle, Declare, Dispatch, Draw, Frame, FrameData, Handle, NodeHandle, Pass, PassResult, Pipeline,
    Pixel, Prepare, Raw, Recorder, Resources, Sampler, Shader, TextureHandle, Transfer, Uniform, wgpu::naga,
};

use super::{
    Access, FALLBACK, Form, Kind, Load, PassSpec, Role, Spec,
    copies::{self, End},
    geometry::{ATTRIBUTES, GROUPS_OFFSET, Geometry, INDICES_OFFSET},
    objects::Asset,
    raw::Program,
    shader, state,
};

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
    spec: Arc<Spec>,
    position: usize,
    /// By the position of the resource.
    handles: Arc<[Handle]>,
    /// By the position of the resource.
    assets: Arc<[Option<Asset>]>,
    params: Uniform<[u32; 4]>,
    extent: Option<Uniform<[f32; 2]>>,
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

impl SpecPass {
    pub(super) fn new(spec: Arc<Spec>, position: usize, handles: Arc<[Handle]>, assets: Arc<[Option<Asset>]>) -> Self {
        let pass = &spec.passes[position];
        let (salt, is_still) = (pass.salt(), spec.is_still(pass));
        let (fault, nudges, draws_half, gives_key, params, extent, node, area, own) = Default::default();
        Self {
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

    /// A described node with all that its shader binds.
    fn bind<N>(&self, new: impl FnOnce(Shader) -> N, bind: impl Fn(N, &str, Binding) -> N) -> N {
        let source = shader::source(&self.spec, self.pass());
        let shader = match self.pass().ir.then(|| naga::front::wgsl::parse_str(&source.text)) {
            Some(Ok(module)) => Shader::naga("generated", module),
            _ => Shader::new("generated", source.text),
        };
        let mut node = bind(new(shader), "params", self.params.into());
        if let Some(extent) = self.extent.filter(|_| source.has_extent) {
            node = bind(node, "extent", extent.into());
        }
        if source.samples {
            node = bind(node, "nearest", Sampler::NEAREST.into());
        }
        self.pass().bound().enumerate().fold(node, |node, (position, access)| {
            let binding = match (&self.assets[access.index], self.handle(access)) {
                (Some(Asset::View(view)), _) => view.into(),
                (Some(Asset::Buffer(buffer)), _) => buffer.into(),
                (None, Handle::Texture(texture)) => texture.into(),
                (None, Handle::Buffer(buffer)) => buffer.into(),
            };
            bind(node, &shader::binding_name(position), binding)
        })
    }

    fn declare_described(&self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        let (spec, pass) = (&*self.spec, self.pass());
        let name = &pass.name;
        match pass.kind {
            Kind::Pixel => {
                let mut node = self.bind(|shader| Pixel::new(name, shader), Pixel::bind);
                node = node.depth_compare(state::depth_compare(pass)).stencil_state(state::stencil(pass));
                if let Some(blend) = state::blend(spec, pass) {
                    node = node.blend(blend);
                }
                if pass.stateful {
                    let [x, y, width, height] = state::scissor(state::area(spec, pass, self.sizes(d)));
                    node = node.scissor(x, y, width, height);
                    if state::stencil(pass).needs_ref_value() {
                        node = node.stencil_reference(state::REFERENCE);
                    }
                }
                d.pixel(attach!(self, node, to))
            }
            Kind::Draw => {
                let pipeline = |shader| {
                    let plain = Pipeline::new(shader).depth_compare(state::depth_compare(pass));
                    let fed = if pass.has(Role::Vertex) { plain.instance_buffer::<u32>(&ATTRIBUTES) } else { plain };
                    state::blend(spec, pass).into_iter().fold(fed, Pipeline::blend).stencil_state(state::stencil(pass))
                };
                let node = self.bind(|shader| Draw::new(name).pipeline(pipeline(shader)), Draw::bind);
                let node = pass.accesses.iter().fold(node, |node, access| match access.role {
                    Role::Vertex => node.vertices(self.buffer(access)),
                    Role::Index => node.indices(self.buffer(access)),
                    Role::Indirect => node.indirect(self.buffer(access)),
                    _ => node,
                });
                d.draw(attach!(self, node, color), |this, recorder, _| {
                    if this.fail(Phase::Execute)? {
                        recorder.set_pipeline(1);
                    }
                    this.draw(recorder);
                    Ok(())
                })
            }
            Kind::Compute => {
                let node = self.bind(|shader| Dispatch::new(name, shader), Dispatch::bind);
                let node = match self.geometry.counts {
                    Some(counts) => node.indirect(counts, GROUPS_OFFSET),
                    None => node.groups(state::groups(spec, pass, self.sizes(d)), 1, 1),
                };
                d.dispatch(skippable!(self, node))
            }
            Kind::Copy => {
                let pairs = copies::pairs(spec, pass, self.sizes(d));
                let mut node = pairs.iter().fold(Transfer::new(name), |node, &(from, to)| match from {
                    Some(from) => node.copy(self.handle(from), self.handle(to)),
                    None => node.clear(self.handle(&Access { mip: to.mip.or(Some(0)), ..to.clone() })),
                });
                for source in pass.with(&[Role::CopySrc]) {
                    if !pairs.iter().any(|(from, _)| from.is_some_and(|from| std::ptr::eq(from, source))) {
                        node = node.after(self.handle(source));
                    }
                }
                d.transfer(skippable!(self, node))
            }
        }
    }

    fn draw(&self, recorder: &mut Recorder) {
        if self.pass().stateful {
            let [x, y, width, height] = state::scissor(recorder.size());
            recorder.set_scissor(x, y, width, height);
            recorder.set_stencil_reference(state::REFERENCE);
        }
        let geometry = self.geometry;
        geometry.instance.inspect(|&buffer| recorder.set_vertex_buffer(0, buffer, 0));
        let format = wgpu::IndexFormat::Uint32;
        let indices = geometry.indices.inspect(|&buffer| recorder.set_index_buffer(buffer, INDICES_OFFSET, format));
        match (indices, geometry.counts) {
            (None, None) => recorder.draw(0..geometry.vertices, 0..1),
            (Some(_), None) => recorder.draw_indexed(0..geometry.vertices, 0, 0..1),
            (None, Some(counts)) => recorder.draw_indirect(counts, 0, 1),
            (Some(_), Some(counts)) => recorder.draw_indexed_indirect(counts, 0, 1),
        }
    }

    fn declare_raw(&self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        let pass = self.pass();
        let node = pass.accesses.iter().fold(Raw::new(&pass.name), |node, access| match access.role {
            _ if self.assets[access.index].is_some() => node,
            Role::Sampled | Role::OwnPixel => node.sample(self.texture(access)),
            Role::Samples => node.sample_multisampled(self.texture(access)),
            Role::StorageRead => node.storage_read(self.handle(access)),
            Role::StorageWrite => node.storage_write(self.handle(access)),
            Role::StorageReadWrite => node.storage_read_write(self.handle(access)),
            Role::Uniform => node.uniform_buffer(self.buffer(access)),
            Role::Vertex => node.vertices(self.buffer(access)),
            Role::Index => node.indices(self.buffer(access)),
            Role::Indirect | Role::Groups => node.indirect(self.buffer(access)),
            Role::CopySrc => node.copy_from(self.handle(access)),
            Role::CopyDst => node.copy_to(self.handle(access)),
            _ => node,
        });
        let node = attach!(self, if pass.stateful { node } else { node.default_state() }, color);
        match pass.kind {
            Kind::Draw | Kind::Pixel => d.raw_render(node, |this, render, frame| {
                let (program, group) = this.bind_raw(frame)?;
                let geometry = this.geometry.try_map(|buffer| frame.buffer(buffer))?;
                program.draw(render, &group, this.pass().stateful.then_some(this.area), geometry);
                if this.fail(Phase::Execute)? {
                    render.set_scissor_rect(0, 0, 1 << 20, 1);
                }
                Ok(())
            }),
            Kind::Compute => d.raw_compute(node, |this, compute, frame| {
                let (program, group) = this.bind_raw(frame)?;
                let groups = state::groups(&this.spec, this.pass(), |access| frame.size(this.texture(access)));
                program.dispatch(compute, &group, groups, this.geometry.try_map(|buffer| frame.buffer(buffer))?);
                if this.fail(Phase::Execute)? {
                    compute.set_bind_group(1000, &group, &[]);
                }
                Ok(())
            }),
            Kind::Copy => d.raw_encoder(node, |this, encoder, frame| {
                for (from, to) in copies::pairs(&this.spec, this.pass(), |access| frame.size(this.texture(access))) {
                    copies::record(encoder, from.map(|from| this.end(frame, from)).transpose()?, this.end(frame, to)?);
                }
                if this.fail(Phase::Execute)? {
                    encoder.pop_debug_group();
                }
                Ok(())
            }),
        }
    }

    fn bind_raw(&self, frame: &Frame<Tick>) -> anyhow::Result<(&Program, wgpu::BindGroup)> {
        let (program, layout) = self.own.as_ref().ok_or(anyhow::anyhow!("it runs before it was prepared"))?;
        let mut resources = vec![frame.uniform(self.params)?];
        for access in self.pass().bound() {
            resources.push(match (&self.assets[access.index], self.handle(access)) {
                (Some(Asset::View(view)), _) => wgpu::BindingResource::TextureView(view),
                (Some(Asset::Buffer(buffer)), _) => buffer.as_entire_binding(),
                (None, Handle::Texture(texture)) => wgpu::BindingResource::TextureView(frame.view(texture)?),
                (None, Handle::Buffer(buffer)) => frame.buffer(buffer)?.as_entire_binding(),
            });
        }
        Ok((program, frame.bind_group(layout, &resources)?))
    }

    fn end<'a>(&self, frame: &Frame<'a, Tick>, access: &Access) -> Result<End<'a>, frameloom::Error> {
        Ok(match self.handle(access) {
            Handle::Buffer(buffer) => End::Buffer(frame.buffer(buffer)?, self.spec.of(access).words() * 4),
            Handle::Texture(texture) => {
                let [width, height] = frame.size(texture);
                End::Texture(frame.texture(texture)?, [width, height, copies::layers(&self.spec, access)])
            }
        })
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
        p.set(self.params, [number.wrapping_add(self.nudges << 16), self.salt, self.area[0], self.area[1]]);
        self.extent.inspect(|&extent| p.set(extent, self.area.map(|side| (side << (number >> 1 & 1)) as f32)));
        let binds_asset = || self.pass().accesses.iter().any(|access| self.assets[access.index].is_some());
        if self.gives_key && !(self.pass().is_raw() && binds_asset()) {
            // A planted fault is in the code too, and so is the scissor.
            let [width, height] = self.area.map(u64::from);
            p.set_key(
                self.node,
                width << 32 | height << 8 | u64::from(self.draws_half) << 1 | u64::from(self.fault.is_some()),
            );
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
