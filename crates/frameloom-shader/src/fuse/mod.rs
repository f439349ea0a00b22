//! Joins full-screen fragment shaders into one.
//!
//! Each stage's entry point becomes a plain function, whose reads of vanished textures return private variables
//! (`stage`). All are linked into one module. A generated entry point gives each its inputs (`inputs`), calls them in
//! order, and does to each result what its render target would have: `blend`, then `rounding`. That entry point is a
//! fragment shader, or a compute shader that stores the last one's results (`compute`).

mod blend;
mod compute;
mod inputs;
mod rounding;
mod stage;

use naga::{
    AddressSpace, Expression, FastHashMap, Function, GlobalVariable, Handle, Scalar, Span, Statement, VectorSize,
};
use wgpu_types::{BlendState, ColorWrites, TextureFormat};

pub use self::blend::can_fuse_blend;
pub use self::compute::{WORKGROUP_SIZE, storage_format};
use self::inputs::Inputs;
use crate::ir::build::{Builder, add_global, vector_type};
use crate::ir::{self, link};
use crate::texel::Layout;
use crate::{Entry, Module, ShaderError, compat};

/// One shader of a chain to fuse.
#[derive(Clone, Debug)]
pub struct FuseStage<'a> {
    /// The shader.
    pub module: &'a Module,
    /// Its fragment entry point.
    pub entry: &'a Entry,
    /// The texture bindings that vanish, each with the index of the earlier stage whose output it reads.
    pub inputs: Vec<(&'a str, usize)>,
    /// The format of the texture that this stage would have written. The last stage's is ignored.
    pub format: TextureFormat,
    /// How it draws over what that texture held, if it blends, discards or leaves channels alone.
    pub over: Option<Over>,
}

/// How a stage draws over earlier contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Over {
    /// Those contents.
    pub backdrop: Backdrop,
    /// Its blending, which [`can_fuse_blend`] must allow.
    pub blend: Option<BlendState>,
    /// The channels that it writes.
    pub channels: ColorWrites,
}

/// What a texture holds before a stage draws to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backdrop {
    /// The output of the earlier stage with this index.
    Stage(usize),
    /// What is bound as [`Origin::Backdrop`].
    Texture,
    /// A clear colour, each of whose channels is 0 or 1.
    Clear([bool; 4]),
}

/// Several stages as one shader.
#[derive(Debug)]
pub struct Fused {
    /// One entry point. Its bindings are in group 0, numbered from 0.
    pub module: Module,
    /// What to bind to each binding, by name and in the order of their numbers. Bindings that no stage needs any
    /// more, such as the samplers of vanished inputs, are left out.
    pub origins: Vec<(String, Origin)>,
    /// For a fragment shader, the WGSL of the vertex stage to feed it. That draws the last stage's triangles.
    pub vertex: Option<String>,
}

/// What a binding of a fused shader stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A binding of one of the stages.
    Stage {
        /// The stage's index.
        stage: usize,
        /// The binding's name there.
        name: String,
    },
    /// A uniform of `vec4u(width, height, 0, 0)`. It answers `textureDimensions` for vanished inputs, and gives a
    /// zero that no compiler can see.
    TargetSize,
    /// A uniform with the immediate data of the stage with this index, since a shader can have only one stage's.
    Immediate(usize),
    /// The texture that the stage with this index draws over.
    Backdrop(usize),
    /// The storage texture in which a compute shader stores the colour of this location.
    Target(u32),
}

/// Whether a fused shader can reproduce what storing a value in this format does to it.
pub fn can_fuse_format(format: TextureFormat) -> bool {
    Layout::of(format).is_some()
}

/// Fuses stages, given in the order in which they would run, into a fragment shader with the last one's outputs.
///
/// The caller knows what the shaders do not, and must see to it: every stage draws to a single-sampled target of the
/// same size, the [condition](crate::Binding::own_pixel_if) of every input holds, and the sum of the bindings is within
/// the device's limits. After an error the stages can still run one by one.
pub fn fuse(stages: &[FuseStage]) -> Result<Fused, ShaderError> {
    let last = stages.last().ok_or_else(|| ShaderError::new("there are no stages to fuse"))?;
    let mut shader = Shader::new(stages)?;
    let inputs = Inputs::interpolated(&mut shader, stages);
    for index in 0..stages.len() - 1 {
        shader.add_producer(stages, index, &inputs).map_err(|error| blame(stages, index, error))?;
    }
    let index = stages.len() - 1;
    let called = match &last.entry.not_consumer {
        Some(why) => Err(ShaderError::new(why)),
        None => shader.call(stages, index, &inputs, false),
    };
    let stage::Called { result, .. } = called.map_err(|error| blame(stages, index, error))?;
    let vertex = last.entry.cover.as_ref().map(|cover| cover.vertex_wgsl(inputs.planes()));
    shader.finish(naga::ShaderStage::Fragment, vertex, |main| match result {
        Some((value, result)) => main.returning(value, result.ty, result.binding),
        None => main.finish(),
    })
}

/// Like [`fuse`], but gives a compute shader with an invocation for each pixel, in workgroups of [`WORKGROUP_SIZE`].
/// `targets` has each location of the last stage that is stored, with its format. Its texture has the
/// [`storage_format`] of that.
///
/// The caller must also see to it that none of the [`implicit_levels`](Entry::implicit_levels) matters.
pub fn fuse_as_compute(stages: &[FuseStage], targets: &[(u32, TextureFormat)]) -> Result<Fused, ShaderError> {
    let mut shader = Shader::new(stages)?;
    let targets = compute::Targets::new(&mut shader, targets)?;
    let inputs = targets.inputs(&mut shader);
    for (index, stage) in stages.iter().enumerate() {
        let added = match &stage.entry.not_compute {
            Some(why) => Err(ShaderError::new(why)),
            None if index + 1 < stages.len() => shader.add_producer(stages, index, &inputs),
            None if stage.entry.discards => Err(ShaderError::new("it discards")),
            None => shader.call(stages, index, &inputs, false).and_then(|called| targets.store(&mut shader, &called)),
        };
        added.map_err(|error| blame(stages, index, error))?;
    }
    compute::sample_first_level(&mut shader.module);
    shader.finish(naga::ShaderStage::Compute, None, Builder::finish)
}

/// Which stages have to run upside down for the last one to run upright.
fn orientations(stages: &[FuseStage]) -> Result<Vec<bool>, ShaderError> {
    let mut mirrored = vec![None; stages.len()];
    for (index, stage) in stages.iter().enumerate().rev() {
        let flips = |name| stage.entry.bindings.iter().any(|binding| binding.name == name && binding.is_mirrored());
        let below = match stage.over {
            Some(Over { backdrop: Backdrop::Stage(writer), .. }) => Some((writer, false)),
            _ => None,
        };
        let own = *mirrored[index].get_or_insert(false);
        for (writer, flips) in stage.inputs.iter().map(|&(name, writer)| (writer, flips(name))).chain(below) {
            if writer < index && *mirrored[writer].get_or_insert(own != flips) != (own != flips) {
                return Err(blame(stages, writer, ShaderError::new("it is read both upright and upside down")));
            }
        }
    }
    Ok(mirrored.into_iter().flatten().collect())
}

fn blame(stages: &[FuseStage], index: usize, error: ShaderError) -> ShaderError {
    ShaderError::new(format!("cannot fuse stage {index} (`{}`): {error}", stages[index].entry.name))
}

/// The fused shader so far.
struct Shader {
    module: naga::Module,
    main: Builder,
    origins: Vec<(String, Origin)>,
    /// By stage: whether it runs for the opposite pixel, because it is read upside down.
    mirrored: Vec<bool>,
    /// What each stage's texture would hold.
    outputs: Vec<Handle<Expression>>,
    /// The uniform with the target's size, once something needs it.
    size: Option<Handle<GlobalVariable>>,
    /// The function of each text that was linked in.
    helpers: FastHashMap<String, Handle<Function>>,
}

impl Shader {
    fn new(stages: &[FuseStage]) -> Result<Self, ShaderError> {
        let (module, origins, outputs, helpers) = Default::default();
        Ok(Self {
            module,
            main: Builder::new("fused"),
            origins,
            mirrored: orientations(stages)?,
            outputs,
            size: None,
            helpers,
        })
    }

    /// Makes a global variable the next binding.
    fn bind(&mut self, global: Handle<GlobalVariable>, origin: Origin) {
        let (global, number) = (&mut self.module.global_variables[global], self.origins.len());
        let name = format!("fused_{number}_binding");
        global.name = Some(name.clone());
        global.binding = Some(naga::ResourceBinding { group: 0, binding: number as u32 });
        self.origins.push((name, origin));
    }

    fn link_wgsl(&mut self, wgsl: &str) -> Result<link::Linked, ShaderError> {
        let parsed = naga::front::wgsl::parse_str(wgsl).map_err(|error| ShaderError::from_parse(&error))?;
        link::link(&mut self.module, parsed)
    }

    /// Calls the one function of a text.
    fn call_wgsl(
        &mut self,
        wgsl: String,
        arguments: Vec<Handle<Expression>>,
    ) -> Result<Handle<Expression>, ShaderError> {
        let function = match self.helpers.get(&wgsl) {
            Some(&known) => known,
            None => self.link_wgsl(&wgsl)?.functions[0],
        };
        self.helpers.insert(wgsl, function);
        Ok(self.main.call(function, arguments))
    }

    /// The value of [`Origin::TargetSize`].
    fn size(&mut self) -> Handle<Expression> {
        let size = self.size.unwrap_or_else(|| {
            let ty = vector_type(&mut self.module, VectorSize::Quad, Scalar::U32);
            let size = add_global(&mut self.module, "size", AddressSpace::Uniform, ty);
            self.bind(size, Origin::TargetSize);
            size
        });
        self.size = Some(size);
        self.main.load(size)
    }

    fn add_producer(&mut self, stages: &[FuseStage], index: usize, inputs: &Inputs) -> Result<(), ShaderError> {
        let color = self.draw(stages, index, inputs)?;
        let layout = layout(&stages[index])?;
        let mut arguments = vec![color];
        if rounding::takes_size(layout) {
            arguments.push(self.size());
        }
        let stored = self.call_wgsl(rounding::wgsl(layout), arguments)?;
        self.outputs.push(stored);
        Ok(())
    }

    /// The four channels that a stage leaves in its texture, short of rounding.
    fn draw(&mut self, stages: &[FuseStage], index: usize, inputs: &Inputs) -> Result<Handle<Expression>, ShaderError> {
        let stage = &stages[index];
        if let Some(why) = &stage.entry.not_producer {
            return Err(ShaderError::new(why));
        }
        let layout = layout(stage)?;
        let inputs = &inputs.for_stage(self, index)?;
        let called = self.call(stages, index, inputs, true)?;
        let color = self.widened(called.result.as_ref(), 0, layout.scalar())?;
        let Some(over) = stage.over else {
            return if stage.entry.discards { Err(ShaderError::new("it discards")) } else { Ok(color) };
        };
        let backdrop = self.backdrop(over.backdrop, index, layout, inputs)?;
        let discarded =
            called.discarded.unwrap_or_else(|| self.main.push(Expression::Literal(naga::Literal::Bool(false))));
        self.call_wgsl(blend::wgsl(&over, layout)?, vec![color, backdrop, discarded])
    }

    fn backdrop(
        &mut self,
        backdrop: Backdrop,
        index: usize,
        layout: Layout,
        inputs: &Inputs,
    ) -> Result<Handle<Expression>, ShaderError> {
        let scalar = ir::text::scalar(layout.scalar());
        match backdrop {
            Backdrop::Stage(writer) => {
                self.outputs.get(writer).copied().ok_or_else(|| ShaderError::new("it draws over a later stage"))
            }
            Backdrop::Clear(mut channels) => {
                // A format without alpha reads as opaque.
                channels[3] |= layout.bits.len() < 4;
                let [r, g, b, a] = channels.map(u8::from);
                self.call_wgsl(
                    format!("fn clear() -> vec4<{scalar}> {{ return vec4<{scalar}>({r}, {g}, {b}, {a}); }}"),
                    Vec::new(),
                )
            }
            Backdrop::Texture => {
                let linked = self.link_wgsl(&format!(
                    "@group(0) @binding(0) var below: texture_2d<{scalar}>;
                     fn backdrop(position: vec2f) -> vec4<{scalar}> {{ return textureLoad(below, vec2i(position), 0); }}"
                ))?;
                self.bind(linked.globals[0], Origin::Backdrop(index));
                Ok(self.main.call(linked.functions[0], vec![inputs.position]))
            }
        }
    }

    /// A stage's colour at one location, as four channels of its format's type.
    fn widened(
        &mut self,
        result: Option<&(Handle<Expression>, naga::FunctionResult)>,
        location: u32,
        wanted: Scalar,
    ) -> Result<Handle<Expression>, ShaderError> {
        let misfit =
            || ShaderError::new(format!("its output is not of {}, as its format is", ir::text::scalar(wanted)));
        let &(mut value, naga::FunctionResult { mut ty, .. }) = result.ok_or_else(misfit)?;
        if let naga::TypeInner::Struct { members, .. } = &self.module.types[ty].inner {
            let is_wanted = |member: &naga::StructMember| matches!(member.binding, Some(naga::Binding::Location { location: at, .. }) if at == location);
            let index = members.iter().position(is_wanted).ok_or_else(misfit)?;
            (value, ty) = (self.main.part(value, index), members[index].ty);
        }
        let shape = self.module.types[ty].inner.vector_size_and_scalar();
        let (size, scalar) = shape.filter(|(_, scalar)| scalar.kind == wanted.kind).ok_or_else(misfit)?;
        if scalar != wanted {
            value = self.main.push(compat::convert(value, wanted));
        }
        let lanes = size.map_or(1, |size| size as u8);
        if lanes == 4 {
            return Ok(value);
        }
        let padding = (lanes..4).filter_map(|lane| naga::Literal::new(u8::from(lane == 3), wanted));
        let components = [value].into_iter().chain(padding.map(|it| self.main.push(Expression::Literal(it)))).collect();
        let ty = vector_type(&mut self.module, VectorSize::Quad, wanted);
        Ok(self.main.compose(ty, components))
    }

    fn call_for_effect(&mut self, function: Handle<Function>, arguments: Vec<Handle<Expression>>) {
        self.main.statement(Statement::Call { function, arguments, result: None });
    }

    fn add_function(&mut self, function: Function) -> Handle<Function> {
        self.module.functions.append(function, Span::UNDEFINED)
    }

    fn finish(
        self,
        stage: naga::ShaderStage,
        vertex: Option<String>,
        end: impl FnOnce(Builder) -> Function,
    ) -> Result<Fused, ShaderError> {
        let Self { mut module, main, origins, .. } = self;
        module.entry_points.push(naga::EntryPoint {
            name: "fused".into(),
            stage,
            early_depth_test: None,
            workgroup_size: if stage == naga::ShaderStage::Compute { WORKGROUP_SIZE } else { [0; 3] },
            workgroup_size_overrides: None,
            function: end(main),
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        });
        let invalid = |error| ShaderError::new(format!("the fused shader is not valid: {error}"));
        let info = ir::validate(&module).map_err(invalid)?;
        let mut module = Module::new(module, info, Default::default(), &[])?;
        module.is_fused = true;
        Ok(Fused { module, origins, vertex })
    }
}

fn layout(stage: &FuseStage) -> Result<Layout, ShaderError> {
    Layout::of(stage.format)
        .ok_or_else(|| ShaderError::new(format!("the rounding of {:?} cannot be reproduced", stage.format)))
}
