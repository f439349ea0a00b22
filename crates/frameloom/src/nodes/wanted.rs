//! The bindings that the stages of one pipeline ask for together.

use frameloom_plan::Reach;
use frameloom_shader::Stage;
use wgpu::{BindingType, BufferBindingType};

use super::binding::numbered;
use crate::shaders::StageRef;

/// A binding as all the stages of a pipeline use it.
pub(super) struct Wanted<'a> {
    /// As the stage that asks most declares it.
    pub binding: &'a frameloom_shader::Binding,
    /// Whether any stage reads it.
    pub reads: bool,
    /// What it may be bound by: each stage's name for it, and its numbers.
    pub names: Vec<String>,
    pub stages: wgpu::ShaderStages,
    pub reach: Reach,
    /// The group and number of each sampler that samples it.
    pub samplers: Vec<(u32, u32)>,
}

/// In order of group and number.
pub(super) fn wanted_by<'a>(stages: &[&'a StageRef], fullscreen: bool) -> Vec<Wanted<'a>> {
    let mut all: Vec<Wanted> = Vec::new();
    let has_immediate = stages.iter().any(|stage| stage.entry().immediate.is_some());
    for entry in stages.iter().map(|stage| stage.entry()) {
        let stages = entry.stage.to_wgpu();
        for binding in &entry.bindings {
            let samplers = entry.bindings.iter().filter(|other| binding.sampled_with.contains(&other.name));
            let samplers = samplers.map(place);
            let reach = match &binding.own_pixel {
                _ if entry.stage != Stage::Fragment => Reach::Anywhere(None),
                // A subpass input's size travels where immediate data does. A fused shader has that in a uniform.
                Ok(()) if has_immediate && !(fullscreen && entry.not_consumer.is_none()) => {
                    Reach::Anywhere(Some("it takes immediate data".into()))
                }
                Ok(()) if fullscreen || binding.own_pixel_by_position => Reach::OwnPixel,
                Ok(()) => Reach::Anywhere(Some("its coordinate does not come from the fragment's position".into())),
                Err(why) => Reach::Anywhere(Some(why.as_str().into())),
            };
            let Some(shared) = all.iter_mut().find(|wanted| place(wanted.binding) == place(binding)) else {
                let names = vec![binding.name.clone(), numbered(binding.group, binding.binding)];
                all.push(Wanted { binding, reads: binding.reads, names, stages, reach, samplers: samplers.collect() });
                continue;
            };
            if !shared.names.contains(&binding.name) {
                shared.names.push(binding.name.clone());
            }
            if asks_more(binding, shared.binding) {
                shared.binding = binding;
            }
            shared.reads |= binding.reads;
            shared.stages |= stages;
            shared.samplers.extend(samplers);
            shared.reach = Reach::Anywhere(None);
        }
    }
    all.sort_by_key(|wanted| place(wanted.binding));
    all
}

fn place(binding: &frameloom_shader::Binding) -> (u32, u32) {
    (binding.group, binding.binding)
}

/// Stages of different modules may declare one binding differently, and the layout must serve both.
fn asks_more(later: &frameloom_shader::Binding, earlier: &frameloom_shader::Binding) -> bool {
    !later.sampled_with.is_empty()
        || later.data_bytes > earlier.data_bytes
        || (is_writable(&later.ty) && !is_writable(&earlier.ty))
}

pub(crate) fn is_writable(ty: &BindingType) -> bool {
    match *ty {
        BindingType::Buffer { ty, .. } => ty == BufferBindingType::Storage { read_only: false },
        BindingType::StorageTexture { access, .. } => access != wgpu::StorageTextureAccess::ReadOnly,
        _ => false,
    }
}

pub(crate) fn describe(ty: &BindingType) -> &'static str {
    match ty {
        BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => "a uniform",
        BindingType::Buffer { .. } => "a storage buffer",
        BindingType::Sampler(_) => "a sampler",
        BindingType::Texture { .. } | BindingType::StorageTexture { .. } => "a texture",
        BindingType::AccelerationStructure { .. } => "an acceleration structure",
        BindingType::ExternalTexture => "an external texture",
    }
}
