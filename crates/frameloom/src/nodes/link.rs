//! Matches what a node binds by name with what its shaders use.

use frameloom_plan::{Aspect, Reach, Role};
use frameloom_shader::DataLayout;
use wgpu::{BindingType, BufferBindingType, TextureSampleType};

use super::{
    BindingArray, Immediate, ImmediateSource, Offset, ResourceRegion, Slot, Source, Window,
    binding::{Bindings, Given, GivenOffset, Inline, refuse},
    data::{check_value, dynamic_span},
    features,
    filtering::{Filtering, settle_filtering},
    fit::{check_asset, check_sample_type},
    outline::{Context, Intent},
    uses::Uses,
    wanted::{Wanted, describe, is_writable, wanted_by},
};
use crate::{
    Error, Handle, Resources,
    device::{Asset, Gpu, MaterialEntry, Span},
    shaders::StageRef,
    slots::Id,
};

/// One pipeline, with all that its bindings may come from.
#[derive(Default)]
pub(super) struct Request<'a> {
    pub stages: &'a [&'a StageRef],
    /// The first that has a name counts.
    pub bindings: &'a [&'a Bindings],
    pub material_groups: &'a [u32],
    /// What the materials that the node was told of hold.
    pub materials: &'a [Bindings],
    pub fullscreen: bool,
    /// Whether the node has code that can set per-draw data.
    pub has_recorder: bool,
}

/// What a pipeline's shaders are given.
#[derive(Clone, Debug)]
pub(crate) struct Interface {
    /// In order of group and number.
    pub slots: Vec<Slot>,
    pub immediate: Option<Immediate>,
}

/// Binding a resource declares its use. Names that nothing fills are noted in `uses`, to be refused all at once.
pub(super) fn link(context: &Context, uses: &mut Uses, request: &Request) -> Result<Interface, Error> {
    let mut linker = Linker { gpu: context.gpu, resources: context.resources, uses, request };
    let mut wanted = wanted_by(request.stages, request.fullscreen);
    linker.read_dynamic_groups_from_memory(&mut wanted);
    let (mut slots, mut filtering) = (Vec::with_capacity(wanted.len()), Vec::with_capacity(wanted.len()));
    for wanted in &wanted {
        let mut facts = Filtering { samplers: wanted.samplers.clone(), unfilterable: None };
        if let Some(slot) = linker.slot(wanted, &mut facts)? {
            slots.push(slot);
            filtering.push(facts);
        }
    }
    settle_filtering(&mut slots, &filtering).map_err(|(name, problem)| linker.refuse(&name, &problem))?;
    for slot in slots.iter().filter(|slot| slot.material.is_some()) {
        if let Some(wanted) = wanted.iter().find(|wanted| slot.is_at(wanted.binding)) {
            linker.declare_materials(wanted, slot)?;
        }
    }
    features::check_slots(context.gpu, &slots).map_err(|problem| Error::misuse(&linker.uses.node, problem))?;
    Ok(Interface { slots, immediate: linker.immediate()? })
}

impl Slot {
    pub fn is_at(&self, binding: &frameloom_shader::Binding) -> bool {
        (self.group, self.layout.binding) == (binding.group, binding.binding)
    }
}

struct Linker<'a> {
    gpu: &'a Gpu,
    resources: &'a Resources,
    uses: &'a mut Uses,
    request: &'a Request<'a>,
}

impl<'a> Linker<'a> {
    fn refuse(&self, name: &str, problem: &str) -> Error {
        refuse(&self.uses.node, name, problem)
    }

    /// What is bound under one of these names, with that name.
    fn given<'n>(&self, names: &'n [String]) -> Option<(&'n str, &'a Given)> {
        let find = |bindings: &&'a Bindings| names.iter().find_map(|name| Some((&**name, bindings.get(name)?)));
        self.request.bindings.iter().find_map(find)
    }

    /// Bind groups that are made while a frame is recorded hold no subpass inputs.
    fn read_dynamic_groups_from_memory(&self, all: &mut [Wanted]) {
        for group in all.chunk_by_mut(|a, b| a.binding.group == b.binding.group) {
            let varies = |wanted: &Wanted| {
                self.given_offset(wanted).is_some()
                    || matches!(self.given(&wanted.names), Some((_, Given::PerDraw | Given::Array(..))))
            };
            let is_dynamic = self.request.material_groups.contains(&group[0].binding.group) || group.iter().any(varies);
            for wanted in group.iter_mut().filter(|wanted| is_dynamic && wanted.reach == Reach::OwnPixel) {
                wanted.reach = Reach::Anywhere(Some("its group holds a material, an array or a dynamic offset".into()));
            }
        }
    }

    /// `None` if nothing fills it.
    fn slot(&mut self, wanted: &Wanted, filtering: &mut Filtering) -> Result<Option<Slot>, Error> {
        let frameloom_shader::Binding { name, group, binding, ty, count, layout: data, .. } = wanted.binding;
        let material = self.request.material_groups.contains(group).then(|| MaterialEntry {
            names: wanted.names.clone(),
            data: data.clone(),
            samplers: Vec::new(),
            is_per_draw: matches!(self.given(&wanted.names), Some((_, Given::PerDraw))),
        });
        let layout = wgpu::BindGroupLayoutEntry {
            binding: *binding,
            visibility: wanted.stages,
            ty: *ty,
            count: count.flatten(),
        };
        let mut slot = Slot { data: data.clone(), material, ..Slot::new(name, *group, layout, Source::Material) };
        match self.given(&wanted.names) {
            Some((bound_as, given)) => slot.source = self.source(wanted, bound_as, given, &mut slot, filtering)?,
            None if slot.material.is_none() => {
                self.uses.unbound.insert(name.clone());
                return Ok(None);
            }
            None if *count == Some(None) => slot.layout.count = Some(self.material_capacity(wanted)?),
            None => {}
        }
        self.add_offset(wanted, &mut slot)?;
        Ok(Some(slot))
    }

    fn source(
        &mut self,
        wanted: &Wanted,
        name: &str,
        given: &Given,
        slot: &mut Slot,
        filtering: &mut Filtering,
    ) -> Result<Source, Error> {
        let is_uniform = matches!(slot.layout.ty, BindingType::Buffer { ty: BufferBindingType::Uniform, .. });
        match (given, &wanted.binding.layout) {
            (Given::Array(array, overlay), _) => self.array(wanted, array, overlay, slot, filtering),
            _ if wanted.binding.count.is_some() => {
                Err(self.refuse(name, "is a binding array in the shader: bind a `BindingArray`, an array or a `Vec`"))
            }
            (&Given::Handle(handle, span), _) => {
                slot.span = span;
                Ok(Source::Use(self.handle(wanted, handle, span, filtering)?))
            }
            (Given::Asset(asset), _) => {
                self.asset(wanted, asset, filtering)?;
                Ok(Source::Asset(asset.clone()))
            }
            (Given::Tlas(handle), _) => {
                let asset = Asset::Tlas { tlas: handle.bound.clone(), is_tracked: true };
                self.asset(wanted, &asset, filtering)?;
                self.uses.add(self.resources, handle.into(), Intent::Exactly(Role::Traced), false)?;
                Ok(Source::Asset(asset))
            }
            (Given::PerDraw, _) if is_uniform => {
                let variable = self.uses.variable(name, false);
                slot.offset = Some(Offset::Variable(variable));
                Ok(Source::PerDraw(variable))
            }
            (Given::Uniform { .. } | Given::Inline(_), Some(data)) if is_uniform => {
                Ok(Source::Uniform(self.uniform(name, given, data)?))
            }
            _ => Err(self.refuse(name, &format!("is {} in the shader: bind one", describe(&slot.layout.ty)))),
        }
    }

    /// The uniform that holds a value, once that is found to fit.
    fn uniform(&self, name: &str, given: &Given, data: &DataLayout) -> Result<Id, Error> {
        let problem = match given {
            &Given::Uniform { id, ty, prefix } => {
                let bytes = self.resources.uniform_range(id, &self.uses.node)?.len();
                return check_value(data, ty, bytes, prefix)
                    .map(|()| id)
                    .map_err(|problem| self.refuse(name, &problem));
            }
            Given::Inline(Inline { declared: Some((id, declared)), .. }) if declared.kind == data.kind => {
                return Ok(*id);
            }
            Given::Inline(_) => {
                "has another type in another stage or pipeline: give it with `Pipeline::uniform` or `bind_at`"
            }
            _ => "is immediate data in the shader: give it a value with `uniform`, or bind a `Uniform`",
        };
        Err(self.refuse(name, problem))
    }

    fn asset(&self, wanted: &Wanted, asset: &Asset, filtering: &mut Filtering) -> Result<(), Error> {
        let (name, ty) = (&wanted.binding.name, &wanted.binding.ty);
        check_asset(self.gpu, asset, ty).map_err(|problem| self.refuse(name, &problem))?;
        if let Asset::View(view) = asset {
            filtering.note(self.gpu, "a view", view.texture().format());
        }
        Ok(())
    }

    /// Declares the use of a resource, and gives its position.
    fn handle(
        &mut self,
        wanted: &Wanted,
        handle: Handle,
        span: Span,
        filtering: &mut Filtering,
    ) -> Result<usize, Error> {
        let label = &self.resources.entry(handle.id(), &self.uses.node)?.name;
        let refuse = |problem: &str| self.refuse(&wanted.binding.name, &format!("is given {label:?}, {problem}"));
        let is_whole = span == Span::default() && self.given_offset(wanted).is_none();
        let region = ResourceRegion { handle, window: if is_whole { Window::All } else { Window::Bytes(span, None) } };
        let handle = region.for_write().map_err(|problem| refuse(&format!("which {problem}")))?;
        let (handle, intent) = self.use_of(wanted, handle).map_err(|problem| refuse(&problem))?;
        if let Handle::Texture(texture) = handle {
            filtering.note(self.gpu, format_args!("{label:?}"), self.resources.format(texture)?);
        }
        let position = self.uses.add(self.resources, handle, intent, false)?;
        self.uses.bind_in(position, wanted.stages);
        Ok(position)
    }

    /// How a shader's binding uses a resource. An error continues "binding x is given y, ".
    fn use_of(&self, wanted: &Wanted, handle: Handle) -> Result<(Handle, Intent), String> {
        let storage = match is_writable(&wanted.binding.ty) {
            true => Intent::StorageWrite { reads: wanted.reads },
            false => Intent::Exactly(Role::StorageRead),
        };
        let viewed = |texture: crate::TextureHandle, dimension| match texture.dimension {
            Some(said) if said != dimension => {
                Err(format!("viewed as {said:?} where the shader says {dimension:?}: remove `view_dimension`"))
            }
            _ => Ok(Handle::from(texture.view_dimension(dimension))),
        };
        let format = |texture| self.resources.format(texture).map_err(|error| error.to_string());
        match (handle, wanted.binding.ty) {
            (Handle::Texture(mut texture), BindingType::Texture { sample_type, view_dimension, multisampled }) => {
                let format = format(texture)?;
                if multisampled && self.resources.samples(texture).is_ok_and(|samples| samples == 1) {
                    return Err("which has one sample: declare a plain texture in the shader".into());
                }
                if format.is_combined_depth_stencil_format() {
                    let is_stencil = sample_type == TextureSampleType::Uint;
                    texture.aspect.get_or_insert(if is_stencil { Aspect::Stencil } else { Aspect::Depth });
                }
                check_sample_type(self.gpu, format, texture.aspect, sample_type)?;
                Ok((viewed(texture, view_dimension)?, Intent::Sampled { multisampled, reach: wanted.reach.clone() }))
            }
            (Handle::Texture(texture), BindingType::StorageTexture { format: declared, view_dimension, .. }) => {
                match format(texture)? {
                    format if format == declared => Ok((viewed(texture, view_dimension)?, storage)),
                    format => Err(format!("which is {format:?} where the shader says {declared:?}: make them equal")),
                }
            }
            (Handle::Texture(texture), BindingType::ExternalTexture) => {
                let intent = Intent::Sampled { multisampled: false, reach: Reach::Anywhere(None) };
                Ok((viewed(texture, wgpu::TextureViewDimension::D2)?, intent))
            }
            (Handle::Buffer(_), BindingType::Buffer { ty: BufferBindingType::Uniform, .. }) => {
                Ok((handle, Intent::Exactly(Role::Uniform)))
            }
            (Handle::Buffer(_), BindingType::Buffer { .. }) => Ok((handle, storage)),
            (_, ty) => Err(format!("but is {} in the shader: bind one", describe(&ty))),
        }
    }

    fn array(
        &mut self,
        wanted: &Wanted,
        array: &BindingArray,
        overlay: &[(u32, Given)],
        slot: &mut Slot,
        filtering: &mut Filtering,
    ) -> Result<Source, Error> {
        let name = &wanted.binding.name;
        let Some(declared) = wanted.binding.count else {
            return Err(self.refuse(name, "is given an array, and the shader has no `binding_array`: bind one entry"));
        };
        let count = declared.or(std::num::NonZeroU32::new(array.capacity()));
        let count = count.ok_or_else(|| self.refuse(name, "is given an empty array: give it an entry"))?;
        slot.layout.count = Some(count);
        for asset in array.table().entries.iter().flatten() {
            self.asset(wanted, asset, filtering)?;
        }
        let mut resources = Vec::new();
        for (index, given) in overlay {
            let problem = match *given {
                _ if *index >= count.get() => {
                    format!("has {count} entries, and is given one at {index}: give it fewer")
                }
                Given::Handle(handle, span) => {
                    resources.push((*index, self.handle(wanted, handle, span, filtering)?, span));
                    continue;
                }
                _ => {
                    format!("is given no texture or buffer of the graph at {index}: use `BindingArray::set` for assets")
                }
            };
            return Err(self.refuse(name, &problem));
        }
        Ok(Source::Array(array.clone(), resources))
    }

    /// The length of an array that the shader leaves open and that materials fill.
    fn material_capacity(&self, wanted: &Wanted) -> Result<std::num::NonZeroU32, Error> {
        let capacities = self.held_by_materials(wanted).filter_map(|given| match given {
            Given::Array(array, _) => std::num::NonZeroU32::new(array.capacity()),
            _ => None,
        });
        let problem = "is an array without a length in a material's group: name a material that has it in `materials`";
        capacities.max().ok_or_else(|| self.refuse(&wanted.binding.name, problem))
    }

    fn held_by_materials<'w>(&self, wanted: &'w Wanted) -> impl Iterator<Item = &'a Given> + use<'a, 'w> {
        self.request.materials.iter().filter_map(|material| wanted.names.iter().find_map(|name| material.get(name)))
    }

    /// Declares the resources that the node's materials hold for a slot.
    fn declare_materials(&mut self, wanted: &Wanted, slot: &Slot) -> Result<(), Error> {
        for given in self.held_by_materials(wanted) {
            let handles: Vec<_> = match given {
                Given::Array(_, overlay) => overlay.iter().map(|(_, given)| given).collect(),
                single => vec![single],
            };
            for given in handles {
                if let &Given::Handle(handle, span) = given {
                    let position = self.handle(wanted, handle, span, &mut Filtering::default())?;
                    self.uses.of_materials.insert((handle, slot.layout.ty), position);
                }
            }
        }
        Ok(())
    }

    fn given_offset(&self, wanted: &Wanted) -> Option<&'a (String, GivenOffset)> {
        let mut offsets = self.request.bindings.iter().flat_map(|bindings| &bindings.offsets);
        offsets.find(|(name, _)| wanted.names.contains(name))
    }

    fn add_offset(&mut self, wanted: &Wanted, slot: &mut Slot) -> Result<(), Error> {
        if let Some((name, given)) = self.given_offset(wanted) {
            let is_buffer = matches!(slot.layout.ty, BindingType::Buffer { .. }) && slot.layout.count.is_none();
            if !is_buffer || matches!(slot.source, Source::Uniform(_) | Source::PerDraw(_)) {
                return Err(self.refuse(name, "has a dynamic offset: bind one buffer or a range of one to it"));
            }
            if let (Source::Use(_), Some(data), span) | (Source::Asset(Asset::Buffer(_, span)), Some(data), _) =
                (&mut slot.source, &slot.data, &mut slot.span)
            {
                *span = dynamic_span(*span, data).map_err(|problem| self.refuse(name, &problem))?;
            }
            slot.offset = Some(match *given {
                GivenOffset::Recorder => Offset::Variable(self.uses.variable(name, true)),
                GivenOffset::Uniform(id) => {
                    self.resources.uniform_range(id, &self.uses.node)?;
                    self.uses.parameters.push(id);
                    Offset::Uniform(id)
                }
            });
        }
        if let BindingType::Buffer { has_dynamic_offset, .. } = &mut slot.layout.ty {
            *has_dynamic_offset = slot.offset.is_some();
        }
        Ok(())
    }

    fn immediate(&mut self) -> Result<Option<Immediate>, Error> {
        let used = || self.request.stages.iter().filter_map(|stage| stage.entry().immediate.as_ref());
        let Some(largest) = used().max_by_key(|immediate| immediate.layout.size) else { return Ok(None) };
        let (names, data): (Vec<_>, _) = (used().map(|used| used.name.clone()).collect(), largest.layout.clone());
        features::check_immediate(self.gpu, &data).map_err(|problem| self.refuse(&largest.name, &problem))?;
        let (name, given) = self.given(&names).map_or((&*largest.name, None), |(name, given)| (name, Some(given)));
        let source = match given {
            None | Some(Given::PerDraw) if self.request.has_recorder => {
                ImmediateSource::PerDraw(self.uses.variable(name, false))
            }
            Some(given) => {
                let id = self.uniform(name, given, &data)?;
                self.uses.parameters.push(id);
                ImmediateSource::Uniform(id)
            }
            None => {
                self.uses.unbound.insert(name.into());
                return Ok(None);
            }
        };
        Ok(Some(Immediate { name: name.into(), data, source }))
    }
}
