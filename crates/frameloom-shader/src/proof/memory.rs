//! Variables, uniforms and the pointers into them.

use naga::{AddressSpace, GlobalVariable, Handle, Scalar, StorageAccess, Type, TypeInner};

use super::expression::constant;
use super::interpreter::Run;
use super::polynomial::{Slot, Symbol};
use super::value::{MAX_SCALARS, Texels, Value};
use crate::Number;

/// The value of every global variable, by its index, and then of the local ones of the calls under way.
pub(super) type Memory = Vec<Value>;

/// The type of each variable in a [`Memory`].
pub(super) type Types = Vec<Handle<Type>>;

pub(super) fn initial(module: &naga::Module) -> (Memory, Types) {
    let value = |init| constant(module, &module.global_expressions, init);
    let globals = module.global_variables.iter();
    globals.map(|(_, global)| (global.init.map_or(Value::constant(0.0), value), global.ty)).unzip()
}

/// Adds the memory of one path to that of the others that lead to the same place.
pub(super) fn join(into: &mut Option<Memory>, path: Option<Memory>, choice: Texels) {
    match (into.as_mut(), path) {
        (Some(others), Some(path)) => {
            for (value, other) in others.iter_mut().zip(&path).filter(|(value, other)| *value != *other) {
                *value = value.either(other, choice);
            }
        }
        (None, path) => *into = path,
        (_, None) => {}
    }
}

impl Run<'_> {
    pub fn global(&self, handle: Handle<GlobalVariable>) -> Value {
        let global = &self.module.ir.global_variables[handle];
        match (global.space, &global.binding) {
            (AddressSpace::Handle, _) => Value::Handle(handle),
            (AddressSpace::Private, _) => Value::Variable(handle.index(), [].into(), Texels::default()),
            (AddressSpace::Uniform, Some(slot)) => Value::Uniform((slot.group, slot.binding), 0, global.ty),
            // An opaque pointer stands for what it points to.
            (AddressSpace::Storage { access }, _) if access.contains(StorageAccess::STORE) => {
                Value::Opaque(Texels::ALL)
            }
            _ => Value::PLAIN,
        }
    }

    /// A part of a composite, or a pointer to a part of what a pointer points to.
    pub fn element(&mut self, base: &Value, index: &Value) -> Value {
        let known = index.number().filter(|&index| index >= 0.0).map(|index| index as usize);
        match (base, known) {
            // The index into a binding array is lost, so what is read through it counts as visible.
            (Value::Handle(_), _) => {
                self.findings.visible = self.findings.visible | index.texels();
                base.clone()
            }
            (Value::Variable(variable, path, texels), _) => {
                Value::Variable(*variable, path.iter().copied().chain([known]).collect(), *texels | index.texels())
            }
            (&Value::Uniform(slot, offset, ty), Some(index)) => self.uniform_part(slot, offset, ty, index),
            (_, Some(index)) => base.part(index),
            (_, None) => Value::Opaque(base.texels() | index.texels()),
        }
    }

    /// Columns and components have no type to point to, and are read at once: a uniform does not change.
    fn uniform_part(&self, slot: Slot, offset: u32, ty: Handle<Type>, index: usize) -> Value {
        let vector =
            |offset: u32, size, scalar| Value::parts((0..size).map(|lane| uniform(slot, offset + 4 * lane, scalar)));
        let step = index as u32;
        match self.module.ir.types[ty].inner {
            _ if self.part_count(ty).is_none_or(|count| index >= count) => Value::PLAIN,
            TypeInner::Struct { ref members, .. } => {
                Value::Uniform(slot, offset + members[index].offset, members[index].ty)
            }
            TypeInner::Array { base, stride, .. } => Value::Uniform(slot, offset + step * stride, base),
            TypeInner::Matrix { rows, scalar, .. } => {
                vector(offset + step * 4 * (rows as u32).next_power_of_two(), rows as u32, scalar)
            }
            TypeInner::Vector { scalar, .. } => uniform(slot, offset + 4 * step, scalar),
            _ => Value::PLAIN,
        }
    }

    fn part_count(&self, ty: Handle<Type>) -> Option<usize> {
        match self.module.ir.types[ty].inner {
            TypeInner::Struct { ref members, .. } => Some(members.len()),
            TypeInner::Array { size: naga::ArraySize::Constant(count), .. } => Some(count.get() as usize),
            TypeInner::Matrix { columns: size, .. } | TypeInner::Vector { size, .. } => Some(size as usize),
            _ => None,
        }
    }

    pub fn load(&self, pointer: &Value) -> Value {
        match *pointer {
            Value::Variable(variable, ref path, texels) => {
                let whole = self.memory.as_ref().map_or(Value::PLAIN, |memory| memory[variable].clone());
                path.iter().fold(whole, |value, index| match index {
                    Some(index) => value.part(*index),
                    None => Value::Opaque(value.texels() | texels),
                })
            }
            Value::Uniform(slot, offset, ty) => {
                let inner = &self.module.ir.types[ty].inner;
                match (inner, self.part_count(ty)) {
                    (&TypeInner::Scalar(scalar), _) => uniform(slot, offset, scalar),
                    (_, Some(count)) if inner.size(self.module.ir.to_ctx()) as usize <= 4 * MAX_SCALARS => {
                        Value::parts((0..count).map(|index| self.load(&self.uniform_part(slot, offset, ty, index))))
                    }
                    _ => Value::PLAIN,
                }
            }
            ref read_already => read_already.clone(),
        }
    }

    /// `choice` is what decided that this store runs.
    pub fn store(&mut self, pointer: &Value, value: &Value, choice: Texels) {
        let Value::Variable(variable, ref path, texels) = *pointer else {
            self.findings.visible = self.findings.visible | pointer.texels() | value.texels();
            return;
        };
        let Some(old) = self.memory.as_ref().map(|memory| &memory[variable]) else { return };
        let choice = choice | texels;
        let new = self.replaced(
            old,
            &self.module.ir.types[self.types[variable]].inner,
            path,
            &value.chosen_by(choice),
            choice,
        );
        if let Some(memory) = &mut self.memory {
            memory[variable] = new;
        }
    }

    fn replaced(&self, old: &Value, ty: &TypeInner, path: &[Option<usize>], new: &Value, choice: Texels) -> Value {
        let Some((index, rest)) = path.split_first() else { return new.clone() };
        let types = &self.module.ir.types;
        let part = match (ty, *index) {
            (TypeInner::Struct { members, .. }, Some(index)) => {
                Some((members.len(), types[members[index].ty].inner.clone()))
            }
            (&TypeInner::Array { base, size: naga::ArraySize::Constant(count), .. }, _) => {
                Some((count.get() as usize, types[base].inner.clone()))
            }
            (&TypeInner::Matrix { columns, rows, scalar }, _) => {
                Some((columns as usize, TypeInner::Vector { size: rows, scalar }))
            }
            (&TypeInner::Vector { size, scalar }, _) => Some((size as usize, TypeInner::Scalar(scalar))),
            _ => None,
        };
        match (part, *index) {
            (Some((count, ty)), Some(index)) if index < count && count <= MAX_SCALARS => {
                let changed = self.replaced(&old.part(index), &ty, rest, new, choice);
                Value::parts((0..count).map(|part| if part == index { changed.clone() } else { old.part(part) }))
            }
            _ => Value::Opaque(old.texels() | new.texels() | choice),
        }
    }
}

fn uniform(slot: Slot, offset: u32, scalar: Scalar) -> Value {
    let number = match scalar {
        Scalar::F32 => Number::Float,
        Scalar::I32 => Number::Sint,
        Scalar::U32 => Number::Uint,
        _ => return Value::PLAIN,
    };
    Value::symbol(Symbol::Uniform(slot, offset, number))
}
