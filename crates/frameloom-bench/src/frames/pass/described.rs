//! A pass as a described node.

use std::collections::BTreeMap;

use frameloom::{
    Binding, BindingArray, Declare, Dispatch, Draw, Handle, Material, NodeHandle, Pipeline, Pixel, Recorder,
    ResourceRegion, Sampler, Shader, Transfer, wgpu::naga,
};

use super::{Phase, SpecPass, Tick, arrays::MovingAsset};
use crate::frames::{
    Access, Kind, Params, PassSpec, Range, Role, Spec, Via, copies,
    geometry::{ATTRIBUTES, COUNT_OFFSET, GROUPS_OFFSET, INDICES_OFFSET},
    objects::Asset,
    shader::{self, ARRAY_INDEX, ARRAY_LENGTH, MATERIAL_GROUP, binding_name},
    state,
};

/// Binds all that a node's shader uses, and gives the node. The three kinds of node share no trait.
macro_rules! bind {
    ($this:expr, $d:expr, $node:expr) => {{
        let mut node = $this.bindings().into_iter().fold($node, |node, (name, binding)| node.bind(&name, binding));
        for name in $this.moved_ranges() {
            node = node.offset_by(&name, $d.uniform("offset", Range::BYTES.start as u32));
        }
        node
    }};
}

/// A pass's shader at one revision. A renderer has its shaders before it declares, so writing this is no part of that.
pub(super) struct Generated {
    revision: u32,
    source: shader::Source,
    shader: Shader,
    /// The same as a second module, for a pass that has two.
    twin: Option<Shader>,
}

impl Generated {
    fn new(spec: &Spec, pass: &PassSpec, revision: u32) -> Self {
        let source = shader::source(spec, pass);
        let text = format!("{}\nconst REVISION = {revision}u;", source.text);
        let labelled = |label: &'static str| match pass.ir.then(|| naga::front::wgsl::parse_str(&text)) {
            Some(Ok(module)) => Shader::naga(label, module),
            _ => Shader::new(label, text.clone()),
        };
        let (shader, twin) = (labelled("generated"), pass.two_modules.then(|| labelled("generated again")));
        Self { revision, source, shader, twin }
    }
}

impl SpecPass {
    fn generated(&self) -> &Generated {
        self.generated.as_ref().expect("a pass generates its shader before it declares a node with one")
    }

    fn shader(&self) -> Shader {
        self.generated().shader.clone()
    }

    /// What an access binds, or puts into its array.
    fn entry(&self, access: &Access) -> Binding {
        let bytes = match access.range {
            Range::Whole => None,
            Range::Part => Some(Range::BYTES),
            Range::Offset => Some(0..Range::BYTES.end - Range::BYTES.start),
        };
        match (&self.assets[access.index], self.handle(access)) {
            (Some(Asset::View(view)), _) => view.into(),
            (Some(Asset::Buffer(buffer)), _) => bytes.map_or(buffer.into(), |bytes| buffer.slice(bytes).into()),
            (None, Handle::Texture(texture)) => texture.into(),
            (None, Handle::Buffer(buffer)) => bytes.map_or(buffer.into(), |bytes| buffer.range(bytes).into()),
        }
    }

    fn binding(&self, name: &str, access: &Access) -> Binding {
        match (self.moving.get(name), access.via) {
            (Some(moving), _) => (&moving.array).into(),
            (None, Via::Array) => BindingArray::new(name, ARRAY_LENGTH).with([(ARRAY_INDEX, self.entry(access))]),
            (None, _) => self.entry(access),
        }
    }

    fn moving_assets(&self) -> BTreeMap<String, MovingAsset> {
        let in_arrays = self.named().filter(|(_, it)| it.via == Via::Array && self.assets[it.index].is_some());
        let moving = |name: &str, access| MovingAsset::new(name, self.entry(access), self.position % 2 == 1);
        in_arrays.map(|(name, access)| (name.clone(), moving(&name, access))).collect()
    }

    /// Of an array, only the entry that the shader picks repeats, so any other gives a wrong texel.
    fn sampler(&self) -> Binding {
        if !self.pass().sampler_array {
            return Sampler::NEAREST.into();
        }
        let entry = |index| if index == ARRAY_INDEX { Sampler::NEAREST.repeat() } else { Sampler::NEAREST };
        (0..ARRAY_LENGTH).map(entry).collect::<Vec<_>>().into()
    }

    /// Each access that the shader binds, with its name.
    fn named(&self) -> impl Iterator<Item = (String, &Access)> {
        self.pass().bound().enumerate().map(|(position, access)| (binding_name(position), access))
    }

    /// What the node binds itself.
    fn bindings(&self) -> Vec<(String, Binding)> {
        let source = &self.generated().source;
        let fixed = [
            ("params", (!self.pass().params.is_per_draw()).then(|| self.params.into())),
            ("extent", self.extent.filter(|_| source.has_extent).map(Binding::from)),
            ("nearest", source.samples.then(|| self.sampler())),
            ("scene", self.rays.as_ref().map(|rays| (&rays.scene).into())),
        ];
        let fixed = fixed.into_iter().filter_map(|(name, binding)| Some((name.to_owned(), binding?)));
        let own = self.named().filter(|(_, access)| access.via != Via::Material);
        fixed.chain(own.map(|(name, access)| (name.clone(), self.binding(&name, access)))).collect()
    }

    /// The names of the ranges that a uniform moves. A draw with per-draw data moves them in its code instead.
    fn moved_ranges(&self) -> Vec<String> {
        self.offsets().filter(|_| !self.pass().params.is_per_draw()).collect()
    }

    fn offsets(&self) -> impl Iterator<Item = String> {
        self.named().filter(|(_, access)| access.range == Range::Offset).map(|(name, _)| name)
    }

    pub(super) fn material(&self) -> Option<Material> {
        let mut held =
            self.named().filter(|(_, access)| access.via == Via::Material && !self.pass().is_raw()).peekable();
        held.peek()?;
        Some(held.fold(Material::new("material"), |material, (name, access)| material.bind(&name, self.entry(access))))
    }

    pub(super) fn declare_described(&mut self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        if self.pass().kind != Kind::Copy && self.generated.as_ref().is_none_or(|it| it.revision != self.revision) {
            self.generated = Some(Generated::new(&self.spec, self.pass(), self.revision));
        }
        self.moving = self.moving_assets();
        let (spec, pass) = (&*self.spec, self.pass());
        match pass.kind {
            Kind::Pixel => self.declare_pixel(d),
            Kind::Draw => self.declare_draw(d),
            Kind::Compute => {
                let node = bind!(self, d, Dispatch::new(&pass.name, self.shader()).entry("main"));
                let node = match self.geometry.counts {
                    Some(counts) => node.indirect(counts, GROUPS_OFFSET),
                    None => node.groups(state::groups(spec, pass, self.sizes(d)), 1, 1),
                };
                d.dispatch(skippable!(self, node))
            }
            Kind::Copy => self.declare_transfer(d),
        }
    }

    fn declare_pixel(&self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        let (spec, pass) = (&*self.spec, self.pass());
        let mut node = bind!(self, d, Pixel::new(&pass.name, self.shader()));
        node = node.depth_compare(state::depth_compare(pass)).stencil_state(state::stencil(pass));
        node = state::blend(spec, pass).into_iter().fold(node, Pixel::blend);
        if pass.stateful {
            let [x, y, width, height] = state::scissor(state::area(spec, pass, self.sizes(d)));
            node = node.scissor(x, y, width, height);
            if state::stencil(pass).needs_ref_value() {
                node = node.stencil_reference(state::REFERENCE);
            }
        }
        d.pixel(attach!(self, node, to))
    }

    fn pipeline(&self) -> Pipeline {
        let pass = self.pass();
        let mut pipeline = Pipeline::new(self.shader());
        if let Some(twin) = &self.generated().twin {
            pipeline = pipeline.fragment_shader(twin.clone());
        }
        if pass.has(Role::Vertex) {
            pipeline = pipeline.instance_buffer::<u32>(&ATTRIBUTES);
        }
        if self.material.is_some() {
            pipeline = pipeline.material(MATERIAL_GROUP);
        }
        pipeline = state::blend(&self.spec, pass).into_iter().fold(pipeline, Pipeline::blend);
        pipeline.depth_compare(state::depth_compare(pass)).stencil_state(state::stencil(pass))
    }

    fn declare_draw(&self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        let pass = self.pass();
        let mut node = bind!(self, d, Draw::new(&pass.name).pipeline(self.pipeline()).materials(&self.material));
        if pass.params == Params::PerDraw {
            node = node.per_draw("params");
        }
        if pass.params.is_per_draw() {
            node = self.offsets().fold(node, |node, name| node.dynamic_offset(&name));
        }
        let node = pass.accesses.iter().fold(node, |node, access| match access.role {
            Role::Vertex => node.vertices(self.buffer(access)),
            Role::Index => node.indices(self.buffer(access)),
            Role::Indirect if pass.counted => node.indirect(self.buffer(access)).indirect_count(self.buffer(access)),
            Role::Indirect => node.indirect(self.buffer(access)),
            Role::Occlusion => node.occlusion_queries(self.buffer(access)),
            _ => node,
        });
        d.draw(attach!(self, node, color), |this, recorder, _| {
            if this.fail(Phase::Execute)? {
                recorder.set_pipeline(1);
            }
            this.record(recorder);
            Ok(())
        })
    }

    fn record(&self, recorder: &mut Recorder) {
        let pass = self.pass();
        if pass.stateful {
            let [x, y, width, height] = state::scissor(recorder.size());
            recorder.set_scissor(x, y, width, height);
            recorder.set_stencil_reference(state::REFERENCE);
        }
        self.material.iter().for_each(|material| recorder.set_material(MATERIAL_GROUP, material));
        self.geometry.instance.inspect(|&buffer| recorder.set_vertex_buffer(0, buffer, 0));
        if pass.params.is_per_draw() {
            self.draw_decoy(recorder);
            for (field, value) in ["params.frame", "params.salt"].into_iter().zip(self.values) {
                recorder.set(field, value);
            }
            self.offsets().for_each(|name| recorder.set_offset(&name, Range::BYTES.start as u32));
        }
        if pass.has(Role::Occlusion) {
            recorder.begin_occlusion_query(0);
        }
        self.draw(recorder);
        if pass.has(Role::Occlusion) {
            recorder.end_occlusion_query();
        }
        if pass.params.is_per_draw() {
            self.draw_decoy(recorder);
        }
    }

    /// A draw of nothing, with per-draw data and offsets that must not reach the real one.
    fn draw_decoy(&self, recorder: &mut Recorder) {
        let [frame, salt, width, height] = self.values;
        recorder.set("params", [!frame, !salt, width, height]);
        self.offsets().for_each(|name| recorder.set_offset(&name, 0));
        if self.pass().mesh { recorder.draw_mesh_tasks(0, 1, 1) } else { recorder.draw(0..2, 0..1) }
    }

    fn draw(&self, recorder: &mut Recorder) {
        let (geometry, format) = (self.geometry, wgpu::IndexFormat::Uint32);
        let indices = geometry.indices.inspect(|&buffer| recorder.set_index_buffer(buffer, INDICES_OFFSET, format));
        match (indices, geometry.counts) {
            (_, Some(counts)) if geometry.mesh && geometry.counted => {
                recorder.draw_mesh_tasks_indirect_count(counts, GROUPS_OFFSET, counts, COUNT_OFFSET, 1);
            }
            (_, Some(counts)) if geometry.mesh => recorder.draw_mesh_tasks_indirect(counts, GROUPS_OFFSET, 1),
            _ if geometry.mesh => recorder.draw_mesh_tasks(geometry.vertices / 3, 1, 1),
            (None, None) => recorder.draw(0..geometry.vertices, 0..1),
            (Some(_), None) => recorder.draw_indexed(0..geometry.vertices, 0, 0..1),
            (None, Some(counts)) if geometry.counted => {
                recorder.draw_indirect_count(counts, 0, counts, COUNT_OFFSET, 1)
            }
            (Some(_), Some(counts)) if geometry.counted => {
                recorder.draw_indexed_indirect_count(counts, 0, counts, COUNT_OFFSET, 1);
            }
            (None, Some(counts)) => recorder.draw_indirect(counts, 0, 1),
            (Some(_), Some(counts)) => recorder.draw_indexed_indirect(counts, 0, 1),
        }
    }

    fn declare_transfer(&self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        let pass = self.pass();
        let region = |access: &Access| -> ResourceRegion {
            match (self.handle(access), access.range) {
                (whole, Range::Whole) => whole.into(),
                (Handle::Buffer(buffer), _) => buffer.range(Range::BYTES).into(),
                (Handle::Texture(texture), _) => {
                    let [x, y, width, height] = Range::texels(d.size(texture));
                    texture.region(x, y, width, height)
                }
            }
        };
        let pairs = copies::pairs(&self.spec, pass, self.sizes(d));
        let mut node = pairs.iter().fold(Transfer::new(&pass.name), |node, &(from, to)| match from {
            Some(from) => node.copy(region(from), region(to)),
            None => node.clear(region(&Access { mip: to.mip.or(Some(0)), ..to.clone() })),
        });
        for source in pass.with(&[Role::CopySrc]) {
            if !pairs.iter().any(|(from, _)| from.is_some_and(|from| std::ptr::eq(from, source))) {
                node = node.after(self.handle(source));
            }
        }
        d.transfer(skippable!(self, node))
    }
}
