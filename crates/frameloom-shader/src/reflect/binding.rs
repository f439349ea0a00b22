//! The resources that an entry point uses, in wgpu's terms.

use std::{num::NonZeroU32, sync::Arc};

use naga::valid::GlobalUse;
use naga::{AddressSpace, GlobalVariable, ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};
use wgpu_types as wgt;

use crate::{Condition, DataLayout, Module, Number, proof::Verdicts};

/// A resource that an entry point uses.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The variable's name.
    pub name: String,
    /// Its `@group`.
    pub group: u32,
    /// Its `@binding`.
    pub binding: u32,
    /// Its layout entry. A float texture is filterable only if this entry point samples it, samplers filter or
    /// compare, and buffers have a minimum size and no dynamic offset.
    pub ty: wgt::BindingType,
    /// `Some` for a binding array, with its length if the shader gives one. The other fields describe an element.
    pub count: Option<Option<NonZeroU32>>,
    /// For a buffer, the layout of its contents.
    pub layout: Option<Arc<DataLayout>>,
    /// Whether the code asks for its size.
    pub asks_size: bool,
    /// Whether the code reads its contents. Asking for a size is not a read; handing it to a helper is.
    pub reads: bool,
    /// Whether the code writes it.
    pub writes: bool,
    /// For a buffer, where its last member ends, without trailing padding. A runtime-sized array counts one element.
    pub data_bytes: u64,
    /// For a buffer, the kind of number that it holds, unless it mixes kinds.
    pub number: Option<Number>,
    /// For a texture, the names of the samplers that sample it, sorted.
    pub sampled_with: Vec<String>,
    /// `Ok` if this 2D texture is read only at the fragment's own pixel, provided that it has the target's size and
    /// that the entry's [`cover`](crate::Entry::cover) feeds the shader. `Err` says why not, and quotes the call.
    pub own_pixel: Result<(), String>,
    /// Where that is an `Err` that the right sizes, uniform values or samplers would lift: which those are.
    pub own_pixel_if: Option<Arc<Condition>>,
    /// Whether a fragment reads this texture at one place, so that it is no filter's input.
    pub is_read_once: bool,
    /// Whether `@builtin(position)` alone shows that, so that it holds under any vertex stage.
    pub own_pixel_by_position: bool,
}

/// The `var<immediate>` that an entry point uses.
#[derive(Clone, Debug)]
pub struct Immediate {
    /// The variable's name.
    pub name: String,
    /// The layout of its contents.
    pub layout: Arc<DataLayout>,
}

impl Binding {
    pub(crate) fn is_mirrored(&self) -> bool {
        self.own_pixel_if.as_ref().is_some_and(|condition| condition.mirrored)
    }

    pub(super) fn exotic(&self) -> Option<&'static str> {
        match self.ty {
            wgt::BindingType::AccelerationStructure { .. } => Some("it uses ray queries"),
            wgt::BindingType::ExternalTexture => Some("it uses an external texture"),
            _ => None,
        }
    }
}

pub(super) fn immediate(module: &Module, entry: usize) -> Option<Immediate> {
    let info = module.info.get_entry_point(entry);
    let mut used = module.ir.global_variables.iter().filter(|&(handle, _)| !info[handle].is_empty());
    let (_, global) = used.find(|(_, global)| global.space == AddressSpace::Immediate)?;
    let layout = Arc::new(DataLayout::of(&module.ir, global.ty));
    Some(Immediate { name: global.name.clone().unwrap_or_default(), layout })
}

pub(super) fn used(module: &Module, entry: usize, verdicts: &Verdicts) -> Vec<Binding> {
    let (globals, info) = (&module.ir.global_variables, module.info.get_entry_point(entry));
    let mut bindings = Vec::new();
    for (handle, global) in globals.iter().filter(|&(handle, _)| !info[handle].is_empty()) {
        let name = global.name.clone().unwrap_or_default();
        let Some(slot) = &global.binding else { continue };
        let pairs = info.sampling_set.iter().filter(|pair| pair.image == handle);
        let mut sampled_with: Vec<_> = pairs.filter_map(|pair| globals[pair.sampler].name.clone()).collect();
        sampled_with.sort();
        let (element, count) = match module.ir.types[global.ty].inner {
            TypeInner::BindingArray { base, size } => (base, Some(super::length(&module.ir, size))),
            _ => (global.ty, None),
        };
        let global = &GlobalVariable { ty: element, ..global.clone() };
        let ty = binding_type(&module.ir, global, !sampled_with.is_empty());

        let (uses, access) = (info[handle], declared_access(&module.ir, global));
        let is_buffer = matches!(ty, wgt::BindingType::Buffer { .. });
        let verdict = verdicts.of(handle);
        bindings.push(Binding {
            group: slot.group,
            binding: slot.binding,
            ty,
            count,
            layout: is_buffer.then(|| Arc::new(DataLayout::of(&module.ir, element))),
            asks_size: uses.contains(GlobalUse::QUERY),
            reads: access.contains(StorageAccess::LOAD) && uses.intersects(GlobalUse::READ | GlobalUse::ATOMIC),
            writes: access.contains(StorageAccess::STORE) && uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
            data_bytes: if is_buffer { data_bytes(&module.ir, global.ty) } else { 0 },
            number: is_buffer.then(|| number(&module.ir, global.ty)).flatten(),
            sampled_with,
            own_pixel: verdict.own_pixel,
            is_read_once: verdicts.is_read_once(handle),
            own_pixel_if: verdict.condition,
            own_pixel_by_position: verdict.by_position,
            name,
        });
    }
    bindings.sort_by_key(|binding| (binding.group, binding.binding));
    bindings
}

fn declared_access(module: &naga::Module, global: &GlobalVariable) -> StorageAccess {
    match (global.space, &module.types[global.ty].inner) {
        (AddressSpace::Storage { access }, _)
        | (_, &TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }) => access,
        _ => StorageAccess::LOAD,
    }
}

fn data_bytes(module: &naga::Module, ty: naga::Handle<naga::Type>) -> u64 {
    match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => {
            members.last().map_or(0, |last| u64::from(last.offset) + data_bytes(module, last.ty))
        }
        other => other.size(module.to_ctx()).into(),
    }
}

fn number(module: &naga::Module, ty: naga::Handle<naga::Type>) -> Option<Number> {
    match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => {
            members.iter().map(|member| number(module, member.ty)).reduce(|a, b| a.filter(|_| a == b)).flatten()
        }
        TypeInner::Array { base, .. } => number(module, *base),
        // Half floats are handed over as their bits.
        other => other.scalar().filter(|scalar| scalar.width == 4).map(|_| Number::of_type(other).0),
    }
}

fn binding_type(module: &naga::Module, global: &GlobalVariable, sampled: bool) -> wgt::BindingType {
    match module.types[global.ty].inner {
        TypeInner::Image { dim, arrayed, class } => texture_type(view_dimension(dim, arrayed), class, sampled),
        TypeInner::Sampler { comparison: true } => wgt::BindingType::Sampler(wgt::SamplerBindingType::Comparison),
        TypeInner::Sampler { comparison: false } => wgt::BindingType::Sampler(wgt::SamplerBindingType::Filtering),
        TypeInner::AccelerationStructure { vertex_return } => wgt::BindingType::AccelerationStructure { vertex_return },
        ref contents => wgt::BindingType::Buffer {
            ty: match global.space {
                AddressSpace::Storage { access } => {
                    wgt::BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) }
                }
                _ => wgt::BufferBindingType::Uniform,
            },
            has_dynamic_offset: false,
            min_binding_size: wgt::BufferSize::new(contents.size(module.to_ctx()).into()),
        },
    }
}

fn texture_type(view_dimension: wgt::TextureViewDimension, class: ImageClass, sampled: bool) -> wgt::BindingType {
    use wgt::{StorageTextureAccess as Access, TextureSampleType as Sample};
    let texture = |sample_type, multisampled| wgt::BindingType::Texture { sample_type, view_dimension, multisampled };
    match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, multi } => texture(Sample::Sint, multi),
        ImageClass::Sampled { kind: ScalarKind::Uint, multi } => texture(Sample::Uint, multi),
        ImageClass::Sampled { multi, .. } => texture(Sample::Float { filterable: sampled }, multi),
        ImageClass::Depth { multi } => texture(Sample::Depth, multi),
        ImageClass::External => wgt::BindingType::ExternalTexture,
        ImageClass::Storage { format, access } => wgt::BindingType::StorageTexture {
            access: match access {
                StorageAccess::LOAD => Access::ReadOnly,
                StorageAccess::STORE => Access::WriteOnly,
                _ if access.contains(StorageAccess::ATOMIC) => Access::Atomic,
                _ => Access::ReadWrite,
            },
            format: wgpu_naga_bridge::map_storage_format_from_naga(format),
            view_dimension,
        },
    }
}

fn view_dimension(dimension: ImageDimension, arrayed: bool) -> wgt::TextureViewDimension {
    use wgt::TextureViewDimension as View;
    match (dimension, arrayed) {
        (ImageDimension::D1, _) => View::D1,
        (ImageDimension::D2, false) => View::D2,
        (ImageDimension::D2, true) => View::D2Array,
        (ImageDimension::D3, _) => View::D3,
        (ImageDimension::Cube, false) => View::Cube,
        (ImageDimension::Cube, true) => View::CubeArray,
    }
}
