//! Variants of an entry point that a node may run in its place.

use naga::compact::{KeepUnused, compact};
use naga::{AddressSpace, Binding, Span, Statement, Type, TypeInner};

use crate::ir::build::{Builder, callable};
use crate::{Entry, Module, ShaderError};

impl Module {
    /// A fragment entry point with only the colour outputs whose locations have their bit in `keep`. It still discards,
    /// and writes depth, the sample mask and storage.
    pub fn without_outputs(&self, entry: &Entry, keep: u32) -> Result<Self, ShaderError> {
        let is_kept = |binding: &Option<Binding>| match *binding {
            Some(Binding::Location { location, .. }) => keep.checked_shr(location).is_some_and(|bits| bits & 1 == 1),
            _ => true,
        };
        let mut module = self.isolate(entry)?;
        let inner = std::mem::take(&mut module.entry_points[0].function);
        let mut outer = Builder::new(&entry.name);
        let arguments = inner.arguments.iter().map(|it| outer.argument(it.ty, it.binding.clone())).collect();
        let result = inner.result.clone();
        let function = module.functions.append(callable(inner), Span::UNDEFINED);
        module.entry_points[0].function = match result {
            None => {
                outer.statement(Statement::Call { function, arguments, result: None });
                outer.finish()
            }
            Some(result) => {
                let value = outer.call(function, arguments);
                match module.types[result.ty].inner.clone() {
                    TypeInner::Struct { members, span } if members.iter().any(|member| is_kept(&member.binding)) => {
                        let kept = members.into_iter().enumerate().filter(|(_, member)| is_kept(&member.binding));
                        let (values, members) = kept.map(|(index, member)| (outer.part(value, index), member)).unzip();
                        let ty = Type { name: Some("Kept".into()), inner: TypeInner::Struct { members, span } };
                        let ty = module.types.insert(ty, Span::UNDEFINED);
                        let value = outer.compose(ty, values);
                        outer.returning(value, ty, None)
                    }
                    _ if result.binding.is_some() && is_kept(&result.binding) => {
                        outer.returning(value, result.ty, result.binding)
                    }
                    _ => outer.finish(),
                }
            }
        };
        compact(&mut module, KeepUnused::No);
        self.derived(module)
    }

    /// An entry point with one of its uniforms as immediate data, at the same offsets and under the same name.
    pub fn uniform_as_immediate(&self, entry: &Entry, group: u32, binding: u32) -> Result<Self, ShaderError> {
        if let Some(immediate) = &entry.immediate {
            return Err(ShaderError::new(format!("it has immediate data already: `{}`", immediate.name)));
        }
        let mut module = self.isolate(entry)?;
        compact(&mut module, KeepUnused::No);
        let slot = Some(naga::ResourceBinding { group, binding });
        let mut globals = module.global_variables.iter_mut().map(|(_, global)| global);
        let Some(uniform) = globals.find(|global| global.binding == slot && global.space == AddressSpace::Uniform)
        else {
            return Err(ShaderError::new(format!("it uses no uniform at @group({group}) @binding({binding})")));
        };
        (uniform.space, uniform.binding) = (AddressSpace::Immediate, None);
        drop(globals);
        self.derived(module)
    }
}
