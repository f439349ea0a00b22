//! Joins full-screen fragment shaders into one.
//!
//! naga has no linker. Each stage's IR becomes a plain function under names of its own (`stage`) and is written as
//! WGSL (`text`). A generated entry point calls them in order, and keeps each result in a private variable, rounded as
//! its texture would have (`rounding`). No name of the user's survives into the text.

mod rounding;
mod stage;
mod text;

use std::collections::BTreeSet;

use wgpu_types::TextureFormat;

use crate::texel::Layout;
use crate::{Entry, Module, ShaderError};

/// Starts the names of the variables that every stage may declare, but the fused shader declares once.
const SHARED: &str = "shared_";
const TARGET_SIZE: &str = "shared_target_size";

/// One shader of a chain to fuse.
#[derive(Clone, Debug)]
pub struct FuseStage<'a> {
    /// The shader.
    pub module: &'a Module,
    /// Its fragment entry point.
    pub entry: &'a Entry,
    /// The texture bindings that vanish, each with the index of the earlier stage whose output it reads.
    pub inputs: Vec<(&'a str, usize)>,
    /// The format of the texture that this stage would have written. Ignored for the last stage.
    pub format: TextureFormat,
}

/// Several stages as one shader, to be fed by [`FULLSCREEN_WGSL`](crate::FULLSCREEN_WGSL).
#[derive(Debug)]
pub struct Fused {
    /// One fragment entry point, with the last stage's outputs. Its bindings are in group 0, numbered from 0.
    pub module: Module,
    /// What to bind to each binding, by name and in the order of their numbers. Bindings that no stage needs any
    /// more, such as the samplers of vanished inputs, are left out.
    pub origins: Vec<(String, Origin)>,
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
    /// A uniform of `vec4u(width, height, 0, 0)`, the target's size, which answers `textureDimensions` for vanished
    /// inputs.
    TargetSize,
}

/// Whether a fused shader can reproduce what storing a value in this format does to it.
pub fn can_fuse_format(format: TextureFormat) -> bool {
    Layout::of(format).is_some()
}

/// Fuses stages, given in the order in which they would run, into a shader that gives the last one's picture.
///
/// The caller knows what the shaders do not, and must see to it: every stage draws the whole of a single-sampled
/// target of the same size, none but the last blends, and the sum of the bindings is within the device's limits.
/// After an error the stages can still run one by one.
pub fn fuse(stages: &[FuseStage]) -> Result<Fused, ShaderError> {
    let last = stages.len().checked_sub(1).ok_or_else(|| ShaderError::new("there are no stages to fuse"))?;
    let mut shader = Shader::default();
    for index in 0..=last {
        shader.add(stages, index).map_err(|error| {
            ShaderError::new(format!("cannot fuse stage {index} (`{}`): {error}", stages[index].entry.name))
        })?;
    }
    let Shader { directives, mut declarations, body, result, uses_size, mut origins } = shader;
    if uses_size {
        declarations += &format!("@group(0) @binding({}) var<uniform> {TARGET_SIZE}: vec4u;\n", origins.len());
        origins.push((TARGET_SIZE.into(), Origin::TargetSize));
    }
    let directives: String = directives.into_iter().map(|directive| directive + "\n").collect();
    let wgsl = format!(
        "{directives}{declarations}\n@fragment\n\
         fn fused(@builtin(position) position: vec4f, @location(0) uv: vec2f){result} {{\n{body}}}\n"
    );
    let module = Module::parse(&wgsl, &[])
        .map_err(|error| ShaderError::new(format!("the fused shader is not valid WGSL: {error}")))?;
    Ok(Fused { module, origins })
}

/// The pieces of the fused shader's text.
#[derive(Default)]
struct Shader {
    directives: BTreeSet<String>,
    declarations: String,
    /// The entry point's statements.
    body: String,
    /// The entry point's `-> type`, if it returns anything.
    result: String,
    uses_size: bool,
    origins: Vec<(String, Origin)>,
}

impl Shader {
    fn add(&mut self, stages: &[FuseStage], index: usize) -> Result<(), ShaderError> {
        let (entry, is_last) = (stages[index].entry, index + 1 == stages.len());
        if let Some(why) = if is_last { &entry.not_consumer } else { &entry.not_producer } {
            return Err(ShaderError::new(why));
        }
        let function = stage::StageFunction::new(stages, index, &mut self.origins)?;
        self.uses_size |= function.uses_size();
        let call = function.call();
        if is_last {
            self.result = function.result()?;
            self.body += &format!("    {}{call};\n", if self.result.is_empty() { "" } else { "return " });
        } else {
            let layout = layout(&stages[index])?;
            let rounding = rounding::Rounding::of(layout);
            let (texel, output) = (function.texel(&call, layout)?, output_name(index));
            self.declarations += &format!("var<private> {output}: vec4<{}>;\n", text::scalar(layout.scalar()));
            self.body += &format!("    {output} = {}({texel});\n", rounding.name);
            if !self.declarations.contains(&rounding.source) {
                self.declarations += &rounding.source;
            }
        }
        self.declarations += &text::write(function.into_module(), &mut self.directives)?;
        Ok(())
    }
}

fn layout(stage: &FuseStage) -> Result<Layout, ShaderError> {
    Layout::of(stage.format)
        .ok_or_else(|| ShaderError::new(format!("the rounding of {:?} cannot be reproduced", stage.format)))
}

/// The variable that holds a stage's rounded result.
fn output_name(stage: usize) -> String {
    format!("{SHARED}{stage}_output")
}
