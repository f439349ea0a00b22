//! One stage as a plain function of the fused shader.

use naga::{
    AddressSpace, Expression, Function, GlobalVariable, Handle, Literal, Scalar, Span, Statement, TypeInner, VectorSize,
};
use wgpu_types::{BindingType, TextureSampleType};

use super::{FuseStage, Inputs, Origin, Shader, layout};
use crate::ShaderError;
use crate::ir::build::{add_global, add_type, callable, getter, vector_type};
use crate::ir::{self, link::link, redirect::redirect};

// The private variables through which a stage talks to the entry point. No identifier of the user's has a space.
const SIZE: &str = "fused size";
const DISCARDED: &str = "fused discarded";

fn input_name(writer: usize) -> String {
    format!("fused input {writer}")
}

pub(super) struct Called {
    /// What the stage returned, and as which outputs.
    pub result: Option<(Handle<Expression>, naga::FunctionResult)>,
    /// Whether it would have discarded.
    pub discarded: Option<Handle<Expression>>,
}

impl Shader {
    /// Links a stage in and calls it. A producer must not end the invocation, so its `discard` only sets a flag.
    pub(super) fn call(
        &mut self,
        stages: &[FuseStage],
        index: usize,
        inputs: &Inputs,
        is_producer: bool,
    ) -> Result<Called, ShaderError> {
        let stage = &stages[index];
        let mut module = stage.module.isolate(stage.entry)?;
        let readers = readers(&mut module, stage, &stages[..index])?;
        let size_type = vector_type(&mut module, VectorSize::Bi, Scalar::U32);
        let size = add_global(&mut module, SIZE, AddressSpace::Private, size_type);
        let size = getter(&module, "fused size", size);
        redirect(&mut module, readers, size)?;
        if is_producer && stage.entry.discards {
            flag_discards(&mut module);
        }

        let mut linked = link(&mut self.module, module)?;
        let mut discarded = None;
        for global in linked.globals {
            let GlobalVariable { name, binding, space, .. } = &self.module.global_variables[global];
            let name = name.clone().unwrap_or_default();
            if binding.is_some() {
                self.bind(global, Origin::Stage { stage: index, name });
            } else if *space == AddressSpace::Immediate {
                self.module.global_variables[global].space = AddressSpace::Uniform;
                self.bind(global, Origin::Immediate(index));
            } else if name == SIZE {
                let vector = self.size();
                let size = Expression::Swizzle { size: VectorSize::Bi, vector, pattern: naga::SwizzleComponent::XYZW };
                let size = self.main.push(size);
                self.main.store(global, size);
            } else if name == DISCARDED {
                discarded = Some(global);
            } else if let Some(&(_, writer)) = stage.inputs.iter().find(|input| input_name(input.1) == name) {
                self.main.store(global, self.outputs[writer]);
            }
        }

        let entry = linked.entries.remove(0);
        let arguments = inputs.arguments(self, &entry, stage.entry)?;
        let result = entry.result.clone();
        let function = self.add_function(callable(entry));
        let result = result.map(|result| (self.main.call(function, arguments.clone()), result));
        if result.is_none() {
            self.call_for_effect(function, arguments);
        }
        Ok(Called { result, discarded: discarded.map(|flag| self.main.load(flag)) })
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
        let ty = vector_type(module, VectorSize::Quad, scalar);
        let input = add_global(module, &input_name(writer), AddressSpace::Private, ty);
        readers.push((texture, getter(module, "fused texel", input)));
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

/// Replaces each `discard` by a store to a flag. The code runs on after it, as WGSL's helper invocations do.
fn flag_discards(module: &mut naga::Module) {
    let ty = add_type(module, TypeInner::Scalar(Scalar::BOOL));
    let flag = add_global(module, DISCARDED, AddressSpace::Private, ty);
    for function in ir::functions_mut(module) {
        let (expressions, mut discards) = (&mut function.expressions, false);
        ir::rewrite_statements(&mut function.body, &mut |statement, out| {
            if !matches!(statement, Statement::Kill) {
                return out.push(statement);
            }
            discards = true;
            let [pointer, value] = [Expression::GlobalVariable(flag), Expression::Literal(Literal::Bool(true))]
                .map(|expression| expressions.append(expression, Span::UNDEFINED));
            out.push(Statement::Store { pointer, value });
        });
        // naga lets a `discard` end a function.
        if discards && !matches!(function.body.last(), Some(Statement::Return { .. })) {
            let zero = function.result.as_ref().map(|result| Expression::ZeroValue(result.ty));
            let value = zero.map(|zero| expressions.append(zero, Span::UNDEFINED));
            function.body.push(Statement::Return { value }, Span::UNDEFINED);
        }
    }
}
