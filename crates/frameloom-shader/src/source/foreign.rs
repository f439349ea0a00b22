//! Shaders that come as naga's IR, SPIR-V or GLSL.

use naga::{AddressSpace, FastHashSet};

use super::Source;
use crate::{Module, Options, ShaderError};

impl Module {
    /// Takes naga's IR as it is.
    ///
    /// A binding without a name, or with that of another, takes the name of its struct, which is how GLSL names a block.
    /// Failing that, it is called `@group(0) @binding(1)`. An override without a name is called by its id.
    pub fn from_ir(ir: naga::Module, options: &Options) -> Result<Self, ShaderError> {
        Self::from_foreign(ir, Source::default(), options)
    }

    /// Reads SPIR-V as wgpu does, with y up in clip space.
    #[cfg(feature = "spirv-in")]
    pub fn from_spirv(bytes: &[u8], options: &Options) -> Result<Self, ShaderError> {
        let reading = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
        let ir = naga::front::spv::parse_u8_slice(bytes, &reading).map_err(|error| ShaderError::from_chain(&error))?;
        Self::from_ir(ir, options)
    }

    /// Reads GLSL for Vulkan, joined from these files, with [`Options::defines`] as macros.
    #[cfg(feature = "glsl")]
    pub fn from_glsl(files: &[super::File], stage: naga::ShaderStage, options: &Options) -> Result<Self, ShaderError> {
        let source = Source::joined(files);
        let defines = options.defines.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let parsed =
            naga::front::glsl::Frontend::default().parse(&naga::front::glsl::Options { stage, defines }, &source.text);
        let ir = parsed.map_err(|errors| match errors.errors.first() {
            Some(first) => source.locate(ShaderError::from_chain(&first.kind).at(first.meta)),
            None => ShaderError::from_chain(&errors),
        })?;
        Self::from_foreign(ir, source, options)
    }

    fn from_foreign(mut ir: naga::Module, source: Source, options: &Options) -> Result<Self, ShaderError> {
        // First, since invalid IR may hold handles that lead nowhere.
        let info = crate::features::check(options.features, |capabilities| crate::ir::validate_for(&ir, capabilities));
        let info = info.map_err(|error| source.locate(error))?;
        name_everything(&mut ir);
        Self::new(ir, info, source, options.constants)
    }
}

fn name_everything(ir: &mut naga::Module) {
    let mut taken = FastHashSet::default();
    for (_, global) in ir.global_variables.iter_mut() {
        let place = match &global.binding {
            Some(slot) => format!("@group({}) @binding({})", slot.group, slot.binding),
            None if global.space == AddressSpace::Immediate => "immediates".into(),
            None => continue,
        };
        let mut names = [global.name.take(), ir.types[global.ty].name.clone()].into_iter().flatten();
        global.name = Some(names.find(|name| !name.is_empty() && taken.insert(name.clone())).unwrap_or(place));
    }
    for (handle, constant) in ir.overrides.iter_mut() {
        let number = constant.id.map_or_else(|| format!("override {}", handle.index()), |id| id.to_string());
        constant.name.get_or_insert(number);
    }
}
