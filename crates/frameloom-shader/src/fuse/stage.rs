//! One stage as a plain function that can share a module with any other.
//!
//! Names that the entry point spells end in a letter, as naga's writer would alter one that ends in a digit.

use naga::common::wgsl::TryToWgsl;
use naga::{AddressSpace, Expression, Function, GlobalVariable, Handle, Scalar, Span, Type, TypeInner, VectorSize};
use wgpu_types::{BindingType, TextureSampleType};

use super::{FuseStage, Origin, SHARED, TARGET_SIZE, layout, output_name, text};
use crate::redirect::{add_global, redirect, stand_in, vector_type};
use crate::reflect::interface::{self, Input, Varying};
use crate::texel::Layout;
use crate::{ShaderError, ir};

pub(super) struct StageFunction {
    /// Without the entry point.
    module: naga::Module,
    /// The entry point, with its inputs and outputs still marked.
    main: Function,
    index: usize,
}

impl StageFunction {
    /// Numbers the stage's remaining bindings from the end of `origins`, and adds them to it.
    pub fn new(stages: &[FuseStage], index: usize, origins: &mut Vec<(String, Origin)>) -> Result<Self, ShaderError> {
        let mut module = stages[index].module.isolate(stages[index].entry)?;
        // Before any shared variable exists, so that no variable of the user's can pass for one.
        for (_, global) in module.global_variables.iter_mut().filter(|(_, global)| global.binding.is_none()) {
            global.name = Some(format!("s{index}_global"));
        }
        let readers = readers(&mut module, &stages[index], &stages[..index])?;
        let size = size_reader(&mut module);
        redirect(&mut module, readers, size)?;

        for (_, global) in module.global_variables.iter_mut().filter(|(_, global)| global.binding.is_some()) {
            let fused_name = format!("s{index}_{}_binding", origins.len());
            global.binding = Some(naga::ResourceBinding { group: 0, binding: origins.len() as u32 });
            let name = global.name.replace(fused_name.clone()).unwrap_or_default();
            origins.push((fused_name, Origin::Stage { stage: index, name }));
        }
        rename(&mut module, index);
        let main = module.entry_points.remove(0).function;
        Ok(Self { module, main, index })
    }

    pub fn uses_size(&self) -> bool {
        self.module.global_variables.iter().any(|(_, global)| global.name.as_deref() == Some(TARGET_SIZE))
    }

    /// The call of this stage from the fused entry point.
    pub fn call(&self) -> String {
        let spelled = |varying: &Varying| match varying.as_fullscreen(&self.module) {
            Some(Input::Position) => "position",
            _ => "uv",
        };
        let arguments = self.main.arguments.iter().map(|argument| {
            let values: Vec<_> = interface::of_argument(&self.module, argument).iter().map(spelled).collect();
            let constructor = if argument.binding.is_some() { String::new() } else { self.type_name(argument.ty) };
            format!("{constructor}({})", values.join(", "))
        });
        format!("s{}_main({})", self.index, arguments.collect::<Vec<_>>().join(", "))
    }

    /// The `-> type` of an entry point that returns what this stage does.
    pub fn result(&self) -> Result<String, ShaderError> {
        let Some(result) = &self.main.result else { return Ok(String::new()) };
        let attribute = match result.binding {
            None => String::new(),
            Some(naga::Binding::Location { location, .. }) => format!("@location({location}) "),
            Some(naga::Binding::BuiltIn(built_in)) => {
                let name = built_in.try_to_wgsl().ok_or_else(|| ShaderError::new("its result has no name in WGSL"))?;
                format!("@builtin({name}) ")
            }
        };
        Ok(format!(" -> {attribute}{}", self.type_name(result.ty)))
    }

    /// The colour that `call` gives, widened to four channels of the format's type.
    pub fn texel(&self, call: &str, layout: Layout) -> Result<String, ShaderError> {
        let (results, wanted) = (interface::results(&self.module, &self.main), layout.scalar());
        let colour = results.first().and_then(|colour| self.module.types[colour.ty].inner.vector_size_and_scalar());
        let Some((size, _)) = colour.filter(|(_, scalar)| scalar.kind == wanted.kind) else {
            return Err(ShaderError::new(format!("its output is not of {}, as its format is", text::scalar(wanted))));
        };
        let member = if results[0].name.is_empty() { String::new() } else { format!(".{}", results[0].name) };
        let (scalar, lanes) = (text::scalar(wanted), size.map_or(1, |size| size as usize));
        let converted = if lanes == 1 { scalar.clone() } else { format!("vec{lanes}<{scalar}>") };
        let padding = ["", ", 0", ", 0", ", 1"][lanes..].concat();
        Ok(format!("vec4<{scalar}>({converted}({call}{member}){padding})"))
    }

    pub fn into_module(self) -> naga::Module {
        let Self { mut module, mut main, index } = self;
        main.name = Some(format!("s{index}_main"));
        main.arguments.iter_mut().for_each(|argument| argument.binding = None);
        main.result.iter_mut().for_each(|result| result.binding = None);
        module.functions.append(main, Span::UNDEFINED);
        module
    }

    fn type_name(&self, ty: Handle<Type>) -> String {
        let ty = &self.module.types[ty];
        match ty.inner {
            TypeInner::Scalar(scalar) => text::scalar(scalar),
            TypeInner::Vector { size, scalar } => format!("vec{}<{}>", size as u8, text::scalar(scalar)),
            _ => ty.name.clone().unwrap_or_default(),
        }
    }
}

/// For each vanishing texture, a function that returns its writer's result.
fn readers(
    module: &mut naga::Module,
    stage: &FuseStage,
    earlier: &[FuseStage],
) -> Result<Vec<(Handle<GlobalVariable>, Function)>, ShaderError> {
    let mut readers = Vec::new();
    for &(name, writer) in &stage.inputs {
        let error = |problem: &str| ShaderError::new(format!("its input `{name}` {problem}"));
        let input = stage.entry.own_pixel_input(module, |binding| binding.name == name);
        let (binding, texture) = input.ok_or_else(|| error("is not a binding that it uses"))??;
        if readers.iter().any(|&(other, _)| other == texture) {
            return Err(error("is listed twice"));
        }
        let written = earlier.get(writer).ok_or_else(|| error("does not come from an earlier stage"))?;
        let scalar = layout(written)?.scalar();
        if sampled_scalar(binding.ty) != Some(scalar) {
            return Err(error(&format!("has a type that cannot read {:?}", written.format)));
        }
        let output = shared(module, output_name(writer), scalar);
        let ty = module.global_variables[output].ty;
        let read =
            stand_in("texel", ty, &[&|_| Expression::GlobalVariable(output), &|e| Expression::Load { pointer: e[0] }]);
        readers.push((texture, read));
    }
    Ok(readers)
}

fn sampled_scalar(ty: BindingType) -> Option<Scalar> {
    match ty {
        BindingType::Texture { sample_type: TextureSampleType::Float { .. }, .. } => Some(Scalar::F32),
        BindingType::Texture { sample_type: TextureSampleType::Uint, .. } => Some(Scalar::U32),
        BindingType::Texture { sample_type: TextureSampleType::Sint, .. } => Some(Scalar::I32),
        _ => None,
    }
}

/// The fused shader declares the size as a uniform, so browsers find it as uniform as `textureDimensions` was.
fn size_reader(module: &mut naga::Module) -> Function {
    let size = shared(module, TARGET_SIZE.into(), Scalar::U32);
    let pattern = naga::SwizzleComponent::XYZW;
    stand_in(
        "size",
        vector_type(module, VectorSize::Bi, Scalar::U32),
        &[&|_| Expression::GlobalVariable(size), &|e| Expression::Load { pointer: e[0] }, &|e| Expression::Swizzle {
            size: VectorSize::Bi,
            vector: e[1],
            pattern,
        }],
    )
}

/// A placeholder for one of the fused shader's own variables.
fn shared(module: &mut naga::Module, name: String, scalar: Scalar) -> Handle<GlobalVariable> {
    debug_assert!(name.starts_with(SHARED));
    let (name, ty) = (Some(name), vector_type(module, VectorSize::Quad, scalar));
    let existing = module.global_variables.fetch_if(|global| global.name == name && global.binding.is_none());
    existing.unwrap_or_else(|| add_global(module, name, AddressSpace::Private, ty))
}

/// Replaces every remaining name of the user's. The writer numbers those that repeat.
fn rename(module: &mut naga::Module, stage: usize) {
    // Aliases count too: they are never written, but the writer keeps their names free.
    let named = module.types.iter().filter(|&(handle, ty)| ty.name.is_some() && !ir::is_predeclared(module, handle));
    for (handle, mut ty) in named.map(|(handle, ty)| (handle, ty.clone())).collect::<Vec<_>>() {
        ty.name = Some(format!("s{stage}_{}_type", handle.index()));
        if let TypeInner::Struct { members, .. } = &mut ty.inner {
            members.iter_mut().enumerate().for_each(|(index, member)| member.name = Some(format!("m{index}_member")));
        }
        // The arena refuses a type that it holds, and one from a shader that was fused before may have this name.
        while module.types.get(&ty).is_some() {
            ty.name = ty.name.map(|name| name + "s");
        }
        module.types.replace(handle, ty);
    }
    for (_, constant) in module.constants.iter_mut() {
        constant.name = Some(format!("s{stage}_constant"));
    }
    for function in ir::functions_mut(module) {
        function.name = Some(format!("s{stage}_function"));
        function.arguments.iter_mut().for_each(|argument| argument.name = Some("argument".into()));
        function.local_variables.iter_mut().for_each(|(_, local)| local.name = Some("local".into()));
    }
}
