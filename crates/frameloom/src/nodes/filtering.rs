//! Decides which textures and samplers of a layout filter. WGSL does not say, and wgpu wants to know.

use std::fmt::Display;

use wgpu::{BindingType, SamplerBindingType, TextureSampleType};

use super::{Slot, Source};
use crate::device::{Asset, Gpu, LayoutKey};

/// What is known of one binding.
#[derive(Default)]
pub(super) struct Filtering {
    /// The group and number of each sampler that samples it.
    pub samplers: Vec<(u32, u32)>,
    /// What it is given that cannot be filtered, in words.
    pub unfilterable: Option<String>,
}

impl Filtering {
    pub fn note(&mut self, gpu: &Gpu, what: impl Display, format: wgpu::TextureFormat) {
        if self.unfilterable.is_none() && !gpu.can_filter(format) {
            self.unfilterable = Some(unfilterable(what, format));
        }
    }
}

fn unfilterable(what: impl Display, format: wgpu::TextureFormat) -> String {
    use wgpu::TextureFormat::{R32Float, Rg32Float, Rgba32Float};
    let is_float32 = matches!(format, R32Float | Rg32Float | Rgba32Float);
    let feature = if is_float32 { " without `Features::FLOAT32_FILTERABLE`" } else { "" };
    format!("is given {what}, whose format {format:?} cannot be filtered{feature}")
}

/// Whether a sampler filters, where that is known.
fn filters(asset: &Asset) -> Option<bool> {
    match asset {
        Asset::Sampler(sampler) => Some(sampler.filters()),
        _ => None,
    }
}

fn is_filtering(entry: &wgpu::BindGroupLayoutEntry) -> bool {
    entry.ty == BindingType::Sampler(SamplerBindingType::Filtering)
}

const NON_FILTERING: BindingType = BindingType::Sampler(SamplerBindingType::NonFiltering);

/// A sampler filters unless it is known not to or meets a texture that cannot be filtered. A texture is filterable only
/// if such a sampler samples it. An error has the binding's name, and what follows that.
pub(super) fn settle_filtering(slots: &mut [Slot], facts: &[Filtering]) -> Result<(), (String, String)> {
    let known = |slot: &Slot| match &slot.source {
        Source::Asset(asset) => filters(asset),
        _ => None,
    };
    let is_at = |slot: &Slot, place: &(u32, u32)| (slot.group, slot.layout.binding) == *place;
    // A material may bring another sampler than the node's.
    for slot in slots.iter_mut().filter(|slot| is_filtering(&slot.layout) && slot.material.is_none()) {
        if known(slot) == Some(false) {
            slot.layout.ty = NON_FILTERING;
        }
    }
    for (texture, Filtering { samplers, unfilterable }) in facts.iter().enumerate() {
        let Some(cause) = unfilterable else { continue };
        let name = slots[texture].name.clone();
        let met = |slot: &&mut Slot| is_filtering(&slot.layout) && samplers.iter().any(|place| is_at(slot, place));
        for sampler in slots.iter_mut().filter(met) {
            if known(sampler) == Some(true) {
                return Err((name, format!("{cause}: bind `Sampler::NEAREST` to {:?}", sampler.name)));
            }
            sampler.layout.ty = NON_FILTERING;
        }
    }
    for (texture, Filtering { samplers, .. }) in facts.iter().enumerate() {
        let filtering =
            samplers.iter().filter(|place| slots.iter().any(|it| is_at(it, place) && is_filtering(&it.layout)));
        let group = slots[texture].group;
        let filtering: Vec<_> = filtering.map(|&(other, binding)| (other == group).then_some(binding)).collect();
        let slot = &mut slots[texture];
        if let BindingType::Texture { sample_type: TextureSampleType::Float { filterable }, .. } = &mut slot.layout.ty {
            *filterable = !filtering.is_empty();
        }
        if let Some(material) = &mut slot.material {
            material.samplers = filtering;
        }
    }
    Ok(())
}

/// A pipeline is built before its materials are known, for textures that can be filtered. This gives the layout for a
/// material that has others, if it does. `first` is the asset of an entry, or the first of its array. An error follows the
/// material's name.
pub(crate) fn layout_for_unfilterable<'a>(
    gpu: &Gpu,
    key: &LayoutKey,
    first: impl Fn(usize) -> Option<&'a Asset>,
) -> Result<Option<LayoutKey>, String> {
    let mut changed = None;
    for (position, material) in key.material.iter().enumerate().filter(|(_, it)| !it.samplers.is_empty()) {
        let Some(Asset::View(view)) = first(position) else { continue };
        let format = view.texture().format();
        if gpu.can_filter(format) {
            continue;
        }
        let entries = &mut changed.get_or_insert_with(|| key.clone()).entries;
        if let BindingType::Texture { sample_type: TextureSampleType::Float { filterable }, .. } =
            &mut entries[position].ty
        {
            *filterable = false;
        }
        for binding in &material.samplers {
            let sampler = entries.iter().position(|entry| Some(entry.binding) == *binding);
            let mend = match sampler {
                None => {
                    "bind `Sampler::NEAREST` to its sampler on the node, or move that to the material's group".into()
                }
                Some(sampler) if first(sampler).and_then(filters) == Some(true) => {
                    format!("bind `Sampler::NEAREST` to {:?}", key.material[sampler].names[0])
                }
                Some(sampler) => {
                    entries[sampler].ty = NON_FILTERING;
                    continue;
                }
            };
            return Err(format!("for {:?} {}: {mend}", material.names[0], unfilterable("a view", format)));
        }
    }
    Ok(changed)
}
