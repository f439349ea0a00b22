//! Settles what a shader's reflection leaves open, from the sizes, samplers and uniform values that its node is given.

use std::sync::Arc;

use frameloom_plan::{self as plan, Access, NodeKind, Reach, Role};
use frameloom_shader::{Binding, Condition, Entry, Facts};

use crate::{
    Resources,
    device::Asset,
    nodes::{Node, Raster, Slot, Source},
    slots::Id,
};

/// A verdict that a plan rests on, and that a new value in a uniform can overturn.
#[derive(Clone)]
pub(crate) struct Verdict {
    condition: Arc<Condition>,
    given: Arc<Given>,
    holds: bool,
}

impl Verdict {
    #[inline]
    pub fn stands(&self, resources: &Resources) -> bool {
        self.condition.holds(&Current { given: &self.given, resources }) == self.holds
    }
}

/// What one pipeline is given, by group and number.
struct Given {
    target_size: [u32; 2],
    has_one_sample: bool,
    bound: Vec<(frameloom_shader::Slot, Bound)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Texture { size: [u32; 2], has_one_mip: bool },
    Sampler { has_one_filter: bool },
    Uniform(Id),
}

fn texture(frame: &plan::Frame, access: &Access) -> Option<Bound> {
    let size = frame.resources[access.resource].shape.texture()?.mip_size(access.part.mips.start);
    Some(Bound::Texture { size: [size.width, size.height], has_one_mip: access.part.mips.len() == 1 })
}

impl Given {
    fn new(frame: &plan::Frame, accesses: &[Access], raster: &Raster) -> Option<Self> {
        let is_target = |access: &&Access| access.role.is_attachment() && !matches!(access.role, Role::Resolve { .. });
        let target = accesses.iter().find(is_target)?;
        let shape = frame.resources[target.resource].shape.texture()?;
        let size = shape.mip_size(target.part.mips.start);
        let bound = |slot: &Slot| match &slot.source {
            _ if slot.is_dynamic() => None,
            &Source::Use(used) => texture(frame, &accesses[used]),
            &Source::Uniform(id) => Some(Bound::Uniform(id)),
            Source::Asset(Asset::Sampler(sampler)) => {
                Some(Bound::Sampler { has_one_filter: sampler.mag == sampler.min && sampler.anisotropy <= 1 })
            }
            // A view does not tell which mips it has.
            Source::Asset(Asset::View(view)) if view.texture().mip_level_count() == 1 => {
                Some(Bound::Texture { size: [view.texture().width(), view.texture().height()], has_one_mip: true })
            }
            _ => None,
        };
        let bound = raster.slots.iter().filter_map(|slot| Some(((slot.group, slot.layout.binding), bound(slot)?)));
        Some(Self {
            target_size: [size.width, size.height],
            has_one_sample: shape.samples == 1,
            bound: bound.collect(),
        })
    }

    fn at(&self, slot: frameloom_shader::Slot) -> Option<Bound> {
        self.bound.iter().find(|(other, _)| *other == slot).map(|&(_, bound)| bound)
    }

    fn ignores_level(&self, texture: frameloom_shader::Slot, sampler: frameloom_shader::Slot) -> bool {
        matches!(self.at(texture), Some(Bound::Texture { has_one_mip: true, .. }))
            && self.at(sampler) == Some(Bound::Sampler { has_one_filter: true })
    }

    /// Whether its texels are the target's pixels, one for one.
    fn matches_target(&self, texture: frameloom_shader::Slot) -> bool {
        self.at(texture) == Some(Bound::Texture { size: self.target_size, has_one_mip: true })
    }
}

struct Current<'a> {
    given: &'a Given,
    resources: &'a Resources,
}

impl Facts for Current<'_> {
    fn target_size(&self) -> [u32; 2] {
        self.given.target_size
    }

    fn has_one_sample(&self) -> bool {
        self.given.has_one_sample
    }

    fn texture_size(&self, texture: frameloom_shader::Slot) -> Option<[u32; 2]> {
        let Bound::Texture { size, .. } = self.given.at(texture)? else { return None };
        Some(size)
    }

    fn uniform(&self, uniform: frameloom_shader::Slot) -> Option<&[u8]> {
        let Bound::Uniform(id) = self.given.at(uniform)? else { return None };
        Some(self.resources.uniforms.read(self.resources.uniform_range(id, "").ok()?))
    }

    fn ignores_level(&self, texture: frameloom_shader::Slot, sampler: frameloom_shader::Slot) -> bool {
        self.given.ignores_level(texture, sampler)
    }
}

/// Goes through a frame's nodes in order.
pub(super) struct Judge<'a> {
    resources: &'a Resources,
    /// The resources that earlier nodes draw to. Only those can be fused away or stay on the tile.
    attached: rustc_hash::FxHashSet<plan::ResourceId>,
    pub verdicts: Vec<Verdict>,
}

impl<'a> Judge<'a> {
    pub fn new(resources: &'a Resources) -> Self {
        Self { resources, attached: Default::default(), verdicts: Vec::new() }
    }

    pub fn settle(&mut self, frame: &plan::Frame, node: &Node, planned: &mut plan::Node) {
        // Several pipelines may share a use, and only a use that one binding has is certain to be read as that says.
        let is_sole = |used: usize| {
            let holds = |slot: &&Slot| match &slot.source {
                Source::Use(other) => *other == used,
                Source::Array(_, overlay) => overlay.iter().any(|&(_, other, _)| other == used),
                _ => false,
            };
            node.slots().filter(holds).count() == 1 && node.of_materials.values().all(|&other| other != used)
        };
        for raster in node.rasters() {
            let Some(entry) = raster.fragment.as_ref().map(|fragment| fragment.entry()) else { continue };
            let is_open = entry.bindings.iter().any(|binding| binding.own_pixel_if.is_some());
            let is_pixel = matches!(planned.kind, NodeKind::Pixel(_));
            if !(is_open || (is_pixel && !entry.implicit_levels.is_empty())) {
                continue;
            }
            let Some(given) = Given::new(frame, &planned.accesses, raster).map(Arc::new) else { continue };
            for binding in &entry.bindings {
                if let Some(used) = open_use(raster, binding, is_pixel).filter(|&used| is_sole(used)) {
                    self.settle_read(&given, binding, used, planned);
                }
            }
            settle_levels(&given, raster, entry, planned);
        }
        let attachments = planned.accesses.iter().filter(|access| access.role.is_attachment());
        self.attached.extend(attachments.map(|access| access.resource));
    }

    fn settle_read(&mut self, given: &Arc<Given>, binding: &Binding, used: usize, planned: &mut plan::Node) {
        let (Some(condition), access) = (&binding.own_pixel_if, &mut planned.accesses[used]) else { return };
        if !(self.attached.contains(&access.resource) && given.matches_target((binding.group, binding.binding))) {
            return;
        }
        let holds = condition.holds(&Current { given, resources: self.resources });
        if condition.reads_uniforms() {
            self.verdicts.push(Verdict { condition: condition.clone(), given: given.clone(), holds });
        }
        match (&mut access.role, &mut planned.kind) {
            (_, NodeKind::Pixel(facts)) if holds && condition.mirrored => facts.mirrored.push(used),
            (Role::Sampled { reach, .. }, _) if holds && !condition.mirrored => *reach = Reach::OwnPixel,
            _ => {}
        }
    }
}

/// The use behind a binding, if its condition is all that keeps it from being read at its own pixel.
fn open_use(raster: &Raster, binding: &Binding, is_pixel: bool) -> Option<usize> {
    let condition = binding.own_pixel_if.as_ref()?;
    let slot = raster.slots.iter().find(|slot| slot.is_at(binding))?;
    let Source::Use(used) = slot.source else { return None };
    let is_static = !raster.slots.iter().any(|other| other.group == slot.group && other.is_dynamic());
    let can_fuse = is_pixel && raster.fragment.as_ref()?.entry().not_consumer.is_none();
    let is_plain =
        is_static && (raster.immediate.is_none() || can_fuse) && slot.layout.visibility == wgpu::ShaderStages::FRAGMENT;
    (is_plain && (is_pixel || (condition.by_position && !condition.mirrored))).then_some(used)
}

/// Without the rasteriser there are no derivatives, so no sample may depend on its level of detail.
fn settle_levels(given: &Given, raster: &Raster, entry: &Entry, planned: &mut plan::Node) {
    let plan::Node { kind: NodeKind::Pixel(facts), accesses, .. } = planned else { return };
    for &(texture, sampler) in entry.implicit_levels.iter().filter(|&&(a, b)| !given.ignores_level(a, b)) {
        let slot_at = |place| raster.slots.iter().find(|slot| (slot.group, slot.layout.binding) == place);
        // Every filter gives the texel itself at its centre.
        let is_at_centre = given.matches_target(texture)
            && matches!(slot_at(texture).map(|slot| &slot.source), Some(&Source::Use(used)) if {
                facts.mirrored.contains(&used)
                    || matches!(accesses[used].role, Role::Sampled { reach: Reach::OwnPixel, .. })
            });
        if !is_at_centre {
            let [texture, sampler] = [texture, sampler].map(|it| slot_at(it).map_or("", |slot| &slot.name));
            let reason = format!("derivatives choose the mip or the filter with which `{sampler}` samples `{texture}`");
            facts.not_compute.get_or_insert(reason.into());
        }
    }
}
