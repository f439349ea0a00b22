//! SPIR-V for pipelines that are built without wgpu, with own-pixel textures as subpass inputs.

mod subpass;

use naga::back::spv::{self, Capability};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{AddressSpace, Expression, Function, GlobalVariable, Handle, ImageClass, Scalar, TypeInner, VectorSize};

use crate::ir::build::{Builder, add_global, add_type, getter, vector_type};
use crate::ir::redirect::redirect;
use crate::{Entry, Module, ShaderError, ir};

/// What [`spirv`] needs to know of the render pass and the device. The default suits every Vulkan 1.1 device.
#[derive(Clone, Copy, Debug)]
pub struct SpirvOptions<'a> {
    /// The group, binding and input attachment index of each texture that becomes a subpass input. Its
    /// [`own_pixel`](crate::Binding::own_pixel) must be `Ok`, or its condition hold. Bindings that the entry point does not use are skipped.
    pub inputs: &'a [(u32, u32, u32)],
    /// The group, binding and length of each binding array, as its layout has it.
    pub array_sizes: &'a [(u32, u32, u32)],
    /// The SPIR-V version: (1, 0) for Vulkan 1.0, (1, 3) for 1.1, (1, 5) for 1.2 and (1, 6) from 1.3.
    pub version: (u8, u8),
    /// Whether the device has `robustBufferAccess2` on, so that buffers need no bounds checks. wgpu turns it on
    /// where it can. Either setting is safe there, but only wgpu's gives wgpu's result for an access out of bounds.
    pub robust_buffer_access2: bool,
    /// The same for `robustImageAccess` or `robustImageAccess2`, and `textureLoad`.
    pub robust_image_access: bool,
    /// Whether the device has `shaderZeroInitializeWorkgroupMemory` on. Without it, one thread does the zeroing.
    pub zeroes_workgroup_memory: bool,
    /// The most mesh workgroups on one axis, and in all. A task shader that asks for more starts none.
    pub mesh_workgroups: [u32; 2],
}

impl Default for SpirvOptions<'_> {
    fn default() -> Self {
        Self {
            inputs: &[],
            array_sizes: &[],
            version: (1, 3),
            robust_buffer_access2: false,
            robust_image_access: false,
            zeroes_workgroup_memory: false,
            mesh_workgroups: [65_535, 1 << 22],
        }
    }
}

/// All that a shader may need once wgpu has accepted it for the device. Those that naga would use merely because they
/// are listed, such as integer dot products, are left out, as the device may lack them.
const CAPABILITIES: [Capability; 25] = [
    Capability::ShaderNonUniform,
    Capability::Shader,
    Capability::Matrix,
    Capability::Sampled1D,
    Capability::Image1D,
    Capability::ImageQuery,
    Capability::DerivativeControl,
    Capability::StorageImageExtendedFormats,
    Capability::StorageImageWriteWithoutFormat,
    Capability::SampledCubeArray,
    Capability::SampleRateShading,
    Capability::MultiView,
    Capability::Geometry,
    Capability::GroupNonUniform,
    Capability::ClipDistance,
    Capability::DrawParameters,
    Capability::FragmentBarycentricKHR,
    Capability::Float16,
    Capability::Float64,
    Capability::Int16,
    Capability::Int64,
    Capability::Int64Atomics,
    Capability::Int64ImageEXT,
    Capability::AtomicFloat32AddEXT,
    Capability::MeshShadingEXT,
];

/// Compiles one entry point, under its own name, as wgpu's Vulkan back end would: y is not flipped, depth is not
/// clamped, accesses are kept in bounds, loops are bounded, workgroup memory is zeroed and vertices have a point size.
/// Descriptor sets and bindings are numbered as in the WGSL.
///
/// A subpass input has no size to ask for, so `textureDimensions` of one reads a push constant: the target's width and
/// height, as two `u32` at offset 0, in the fragment stage. Pushing it for a shader that does not ask does no harm.
pub fn spirv(module: &Module, entry: &Entry, options: &SpirvOptions) -> Result<Vec<u32>, ShaderError> {
    if let Some(why) = &entry.not_native {
        return Err(ShaderError::new(format!("`{}` cannot be compiled without wgpu: {why}", entry.name)));
    }
    let mut isolated = module.isolate(entry)?;
    let mut inputs = Vec::new();
    for &(group, binding, attachment) in options.inputs {
        let input = entry.own_pixel_input(&isolated, |used| (used.group, used.binding) == (group, binding));
        let Some((binding, texture)) = input.transpose()? else { continue };
        if binding.is_mirrored() {
            return Err(ShaderError::new(format!("the subpass input `{}` is read upside down", binding.name)));
        }
        if inputs.iter().any(|&(other, _)| other == texture) {
            return Err(ShaderError::new(format!("the subpass input `{}` is listed twice", binding.name)));
        }
        inputs.push((texture, attachment));
    }
    let mut readers = Vec::new();
    for &(texture, attachment) in &inputs {
        // Vulkan allows one variable for each aspect of an attachment, so all its names read the same one: if there is
        // such, one that gives four channels.
        let aspect = |texture| (channels(&isolated, texture).unwrap_or(Scalar::F32), attachment);
        let same = inputs.iter().filter(|other| (aspect(other.0).0, other.1) == aspect(texture));
        let read = same.map(|other| other.0).min_by_key(|&other| channels(&isolated, other).is_none());
        readers.push((texture, texel_reader(&mut isolated, texture, read.unwrap_or(texture))));
    }
    let has_inputs = !readers.is_empty();
    if has_inputs {
        let size = size_reader(&mut isolated);
        redirect(&mut isolated, readers, size)?;
    } else {
        naga::compact::compact(&mut isolated, naga::compact::KeepUnused::No);
    }
    let mut info = ir::validate(&isolated)?;
    if !options.robust_image_access
        && let Some(mended) = ir::signed::with_signed_loads(&isolated, &info)
    {
        info = ir::validate(&mended)?;
        isolated = mended;
    }
    let words = spv::write_vec(&isolated, &info, &naga_options(entry, options), None)
        .map_err(|error| ShaderError::from_chain(&error))?;
    if has_inputs { subpass::patch(&words, options.inputs) } else { Ok(words) }
}

fn naga_options(entry: &Entry, options: &SpirvOptions) -> spv::Options<'static> {
    let unless = |robust| if robust { BoundsCheckPolicy::Unchecked } else { BoundsCheckPolicy::Restrict };
    let binding_map = entry.bindings.iter().map(|&crate::Binding { group, binding, .. }| {
        let array = options.array_sizes.iter().find(|array| (array.0, array.1) == (group, binding));
        let binding_array_size = array.map(|&(.., length)| length);
        let target = crate::compat::binding_info(group, binding, binding_array_size);
        (naga::ResourceBinding { group, binding }, target)
    });
    spv::Options {
        lang_version: options.version,
        flags: spv::WriterFlags::FORCE_POINT_SIZE,
        binding_map: binding_map.collect(),
        capabilities: Some(CAPABILITIES.into_iter().collect()),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: unless(options.robust_buffer_access2),
            image_load: unless(options.robust_image_access),
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        zero_initialize_workgroup_memory: match options.zeroes_workgroup_memory {
            true => spv::ZeroInitializeWorkgroupMemoryMode::Native,
            false => spv::ZeroInitializeWorkgroupMemoryMode::Polyfill,
        },
        task_dispatch_limits: Some(naga::back::TaskDispatchLimits {
            max_mesh_workgroups_per_dim: options.mesh_workgroups[0],
            max_mesh_workgroups_total: options.mesh_workgroups[1],
        }),
        force_loop_bounding: true,
        emit_int_div_checks: true,
        use_storage_input_output_16: false,
        ..spv::Options::default()
    }
}

/// What a texture's four channels hold. A depth texture has only one.
fn channels(module: &naga::Module, texture: Handle<GlobalVariable>) -> Option<Scalar> {
    match module.types[module.global_variables[texture].ty].inner {
        TypeInner::Image { class: ImageClass::Sampled { kind, .. }, .. } => Some(Scalar { kind, width: 4 }),
        _ => None,
    }
}

/// The one load that remains for the texture `named`, for the patch to turn into a subpass load of `read`.
fn texel_reader(module: &mut naga::Module, named: Handle<GlobalVariable>, read: Handle<GlobalVariable>) -> Function {
    let mut reader = Builder::new("subpass texel");
    let image = reader.push(Expression::GlobalVariable(read));
    let coordinate = reader.push(Expression::ZeroValue(vector_type(module, VectorSize::Bi, Scalar::I32)));
    let level = Some(reader.push(Expression::Literal(naga::Literal::I32(0))));
    let mut texel = reader.push(Expression::ImageLoad { image, coordinate, array_index: None, sample: None, level });
    if let Some(scalar) = channels(module, named) {
        return reader.returning(texel, vector_type(module, VectorSize::Quad, scalar), None);
    }
    if channels(module, read).is_some() {
        texel = reader.part(texel, 0);
    }
    reader.returning(texel, add_type(module, TypeInner::Scalar(Scalar::F32)), None)
}

fn size_reader(module: &mut naga::Module) -> Function {
    let ty = vector_type(module, VectorSize::Bi, Scalar::U32);
    let size = add_global(module, "size", AddressSpace::Immediate, ty);
    getter(module, "subpass size", size)
}
