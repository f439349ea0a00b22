//! Matches what a node binds by name with what its shaders use.

use frameloom_plan::{Aspect, Reach, Role};
use frameloom_shader::Stage;
use wgpu::{BindingType, BufferBindingType, SamplerBindingType, TextureSampleType};

use super::{
    Slot, Source,
    binding::{Bindings, Given},
    outline::{Context, Intent, Uses},
};
use crate::{Error, Handle, resources::Kind, shaders::StageRef};

impl Bindings {
    /// The bindings of one pipeline, in order of group and number. Binding a resource declares its use.
    pub fn link(
        &self,
        context: &Context,
        uses: &mut Uses,
        stages: &[&StageRef],
        material_groups: &[u32],
        fullscreen: bool,
    ) -> Result<Vec<Slot>, Error> {
        let mut slots = Vec::new();
        for wanted in wanted_by(stages, fullscreen) {
            let name = &wanted.binding.name;
            let (ty, source) = if material_groups.contains(&wanted.binding.group) {
                wanted.check_static(&uses.node)?;
                (wanted.binding.ty, Source::Material)
            } else {
                let unbound = || format!("its shader uses {name:?}, which is not bound: add `.bind({name:?}, ..)`");
                let given = self.get(name).ok_or_else(|| Error::misuse(&uses.node, unbound()))?;
                self.link_one(context, uses, &wanted, given)?
            };
            let layout = wgpu::BindGroupLayoutEntry {
                binding: wanted.binding.binding,
                visibility: wanted.stages,
                ty,
                count: None,
            };
            slots.push(Slot { name: name.clone(), group: wanted.binding.group, layout, source });
        }
        Ok(slots)
    }

    fn link_one(
        &self,
        context: &Context,
        uses: &mut Uses,
        wanted: &Wanted,
        given: &Given,
    ) -> Result<(BindingType, Source), Error> {
        let (resources, node) = (&*context.resources, uses.node.clone());
        let (name, mut ty) = (&wanted.binding.name, wanted.binding.ty);
        let refuse = |problem: String| Err(Error::misuse(&node, format!("binding {name:?} {problem}")));
        let source = match (given, &mut ty) {
            (Given::Handle(handle), _) => {
                let label = &resources.entry(handle.id(), &node)?.name;
                let (handle, intent) = match self.use_of(context, wanted, *handle, &mut ty) {
                    Ok(used) => used,
                    Err(problem) => return refuse(format!("is given {label:?}, {problem}")),
                };
                Source::Use(uses.add(resources, handle, intent, false)?)
            }
            (
                Given::Inline(_, id, numbers) | Given::Uniform(id, numbers),
                BindingType::Buffer { ty: BufferBindingType::Uniform, .. },
            ) => {
                if let Some(misfit) = numbers.misfit(wanted.binding.number) {
                    return refuse(format!("is given {misfit}"));
                }
                let Kind::Uniform(range) = &resources.entry(*id, &node)?.kind else { return Err(Error::stale(&node)) };
                let (has, needs) = (range.len() as u64, wanted.binding.data_bytes);
                if has < needs {
                    return refuse(format!(
                        "needs {needs} bytes and its value has {has}: match WGSL's layout, padding included"
                    ));
                }
                Source::Uniform(*id)
            }
            (Given::Source(Source::Sampler(sampler)), BindingType::Sampler(kind)) => {
                if sampler.compare.is_some() != (*kind == SamplerBindingType::Comparison) {
                    return refuse(
                        "must compare if and only if it is a `sampler_comparison`: see `Sampler::compare`".into(),
                    );
                }
                if sampler.compare.is_none() && !sampler.filters() {
                    *kind = SamplerBindingType::NonFiltering;
                }
                Source::Sampler(*sampler)
            }
            (Given::Source(Source::View(view)), BindingType::Texture { sample_type, .. }) => {
                if let Err(problem) = self.fit_sample_type(context, wanted, view.texture().format(), None, sample_type)
                {
                    return refuse(format!("is given a view {problem}"));
                }
                Source::View(view.clone())
            }
            (Given::Source(source @ Source::View(_)), BindingType::StorageTexture { .. })
            | (Given::Source(source @ Source::Buffer(_)), BindingType::Buffer { .. }) => {
                wanted.check_static(&node)?;
                source.clone()
            }
            _ => return refuse(format!("is {} in the shader: bind one", describe(&ty))),
        };
        Ok((ty, source))
    }

    /// How a shader's binding uses a resource. An error continues "binding x is given y, ".
    fn use_of(
        &self,
        context: &Context,
        wanted: &Wanted,
        handle: Handle,
        ty: &mut BindingType,
    ) -> Result<(Handle, Intent), String> {
        let resources = &*context.resources;
        let storage = |writes| match writes {
            true => Intent::StorageWrite { reads: wanted.binding.reads },
            false => Intent::Exactly(Role::StorageRead),
        };
        let texel = |texture| resources.format(texture).and_then(|format| Ok((format, resources.samples(texture)?)));
        match (handle, ty) {
            (Handle::Texture(mut texture), BindingType::Texture { sample_type, view_dimension, multisampled }) => {
                let (format, samples) = texel(texture).map_err(|error| error.to_string())?;
                if *multisampled && samples == 1 {
                    return Err("which has one sample: declare a plain texture in the shader".into());
                }
                if format.is_combined_depth_stencil_format() {
                    texture.aspect =
                        Some(if *sample_type == TextureSampleType::Uint { Aspect::Stencil } else { Aspect::Depth });
                }
                self.fit_sample_type(context, wanted, format, texture.aspect, sample_type)?;
                let intent = Intent::Sampled { multisampled: *multisampled, reach: wanted.reach.clone() };
                Ok((texture.view_dimension(*view_dimension).into(), intent))
            }
            (Handle::Texture(texture), BindingType::StorageTexture { access, format: declared, view_dimension }) => {
                let (format, _) = texel(texture).map_err(|error| error.to_string())?;
                if format != *declared {
                    return Err(format!("which is {format:?} where the shader says {declared:?}: make them equal"));
                }
                Ok((
                    texture.view_dimension(*view_dimension).into(),
                    storage(*access != wgpu::StorageTextureAccess::ReadOnly),
                ))
            }
            (Handle::Buffer(_), BindingType::Buffer { ty, .. }) => Ok(match *ty {
                BufferBindingType::Uniform => (handle, Intent::Exactly(Role::Uniform)),
                BufferBindingType::Storage { read_only } => (handle, storage(!read_only)),
            }),
            (_, ty) => Err(format!("but is {} in the shader: bind one", describe(ty))),
        }
    }

    /// Checks a format against a texture binding, and asks for filtering only where the format has it.
    fn fit_sample_type(
        &self,
        context: &Context,
        wanted: &Wanted,
        format: wgpu::TextureFormat,
        aspect: Option<Aspect>,
        declared: &mut TextureSampleType,
    ) -> Result<(), String> {
        use TextureSampleType::{Depth, Float};
        let aspect = aspect.map(crate::device::wgpu_aspect);
        let Some(offered) = format.sample_type(aspect, Some(context.gpu.features)) else { return Ok(()) };
        let filterable = match (offered, *declared) {
            (Float { .. }, Float { .. }) => context
                .gpu
                .format_features(format)
                .is_some_and(|features| features.flags.contains(wgpu::TextureFormatFeatureFlags::FILTERABLE)),
            (Depth, Float { .. }) => false,
            _ if offered == *declared => false,
            _ => return Err(format!("whose format {format:?} reads as {offered:?}, not {declared:?}: change either")),
        };
        let filters = |name: &&String| matches!(self.get(name), Some(Given::Source(Source::Sampler(sampler))) if sampler.filters() && sampler.compare.is_none());
        if !filterable && let Some(sampler) = wanted.binding.sampled_with.iter().find(filters) {
            return Err(format!("whose format {format:?} cannot be filtered: bind `Sampler::NEAREST` to {sampler:?}"));
        }
        if let Float { filterable: asked } = declared {
            *asked &= filterable;
        }
        Ok(())
    }
}

/// A binding as all the stages of a pipeline use it.
struct Wanted {
    binding: frameloom_shader::Binding,
    stages: wgpu::ShaderStages,
    reach: Reach,
}

impl Wanted {
    fn check_static(&self, node: &str) -> Result<(), Error> {
        let name = &self.binding.name;
        let writable = match self.binding.ty {
            BindingType::Buffer { ty, .. } => ty == BufferBindingType::Storage { read_only: false },
            BindingType::StorageTexture { access, .. } => access != wgpu::StorageTextureAccess::ReadOnly,
            _ => false,
        };
        match writable {
            true => {
                Err(Error::misuse(node, format!("binding {name:?} is writable, so the graph must see it: import it")))
            }
            false => Ok(()),
        }
    }
}

fn wanted_by(stages: &[&StageRef], fullscreen: bool) -> Vec<Wanted> {
    let mut all: Vec<Wanted> = Vec::new();
    for entry in stages.iter().map(|stage| stage.entry()) {
        let stages = entry.stage.to_wgpu();
        for binding in &entry.bindings {
            if let Some(shared) = all.iter_mut().find(|wanted| wanted.binding.name == binding.name) {
                shared.stages |= stages;
                shared.binding.reads |= binding.reads;
                shared.binding.sampled_with.extend_from_slice(&binding.sampled_with);
                if !binding.sampled_with.is_empty() {
                    shared.binding.ty = binding.ty;
                }
                continue;
            }
            let reach = match &binding.own_pixel {
                _ if entry.stage != Stage::Fragment => Reach::Anywhere(None),
                Ok(()) if fullscreen || binding.own_pixel_by_position => Reach::OwnPixel,
                Ok(()) => Reach::Anywhere(Some("its coordinate does not come from the fragment's position".into())),
                Err(why) => Reach::Anywhere(Some(why.as_str().into())),
            };
            all.push(Wanted { binding: binding.clone(), stages, reach });
        }
    }
    all.sort_by_key(|wanted| (wanted.binding.group, wanted.binding.binding));
    all
}

pub(super) fn describe(ty: &BindingType) -> &'static str {
    match ty {
        BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => "a uniform",
        BindingType::Buffer { .. } => "a storage buffer",
        BindingType::Sampler(_) => "a sampler",
        BindingType::Texture { .. } | BindingType::StorageTexture { .. } => "a texture",
        _ => "something that only a raw node can bind",
    }
}
