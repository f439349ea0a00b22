//! Binds what is dynamic about a node's pipelines.

use std::sync::{Arc, MutexGuard, PoisonError};

use frameloom_plan::Few;
use frameloom_shader::DataLayout;
use smallvec::SmallVec;

use super::{
    DynamicGroup, NodeCache, Tracking,
    group::{Content, Element},
    per_draw::Variable,
};
use crate::{
    Error, Handle, Material,
    device::{Asset, Layout, Span},
    exec::{
        RecordContext,
        sink::{BindPoint, BindSink},
    },
    nodes::{DataType, Held, describe, split_path},
    program::{DynamicBindings, DynamicEntry, DynamicSet, Job, ProgramNode, SetEntry, Value},
    slots::unique,
};

/// One recording of one node.
pub(in crate::exec) struct Binder<'a> {
    context: &'a RecordContext<'a>,
    job: &'a Job,
    node: &'a ProgramNode,
    cache: MutexGuard<'a, NodeCache>,
    recording: u64,
    /// Beside the node's.
    variables: SmallVec<[Variable<'a>; 1]>,
    /// Beside the current pipeline's dynamic sets.
    sets: SmallVec<[SetState; 2]>,
    /// The variable that the last flush sent as immediate data, as it was set and in no other way, with its name.
    immediate: Option<(usize, &'a str)>,
}

#[derive(Default)]
enum SetState {
    #[default]
    Unfilled,
    /// A material of static assets is bound.
    Fixed,
    /// `None` stands for per-draw data, whose buffer is known only at a draw.
    Filled(Vec<Option<Content>>, Arc<Layout>),
    /// A position in the cache, and the offsets that it is bound with.
    Bound(usize, Few<u32>),
}

impl<'a> Binder<'a> {
    pub fn new(context: &'a RecordContext<'a>, job: &'a Job) -> Self {
        let mut cache = context.bound.dynamic.nodes[job.node].lock().unwrap_or_else(PoisonError::into_inner);
        cache.chunks.restart();
        let node = &context.program.nodes[job.node];
        let variables = node.variables.iter().map(|_| Variable::default()).collect();
        Self { context, job, node, cache, recording: unique(), variables, sets: SmallVec::new(), immediate: None }
    }

    pub fn finish(mut self) {
        let now = self.now();
        self.cache.chunks.upload(self.context.gpu, now);
    }

    fn now(&self) -> u64 {
        self.context.bound.dynamic.refreshes
    }

    #[cold]
    fn refuse(&self, name: &str, problem: &str) -> Error {
        Error::misuse(&self.job.label, format!("binding {name:?} {problem}"))
    }

    /// Variables keep their values.
    pub fn switch_pipeline(&mut self) {
        self.sets.clear();
        self.immediate = None;
    }

    #[inline]
    fn find(&self, name: &str, is_offset: bool) -> Option<usize> {
        self.node.variables.iter().position(|variable| variable.name == name && variable.is_offset == is_offset)
    }

    /// `current` is the pipeline's.
    #[inline]
    pub fn set(
        &mut self,
        current: Option<&'a DynamicBindings>,
        name: &str,
        value: &[u8],
        ty: DataType,
    ) -> Result<(), Error> {
        match self.find(name, false) {
            Some(variable) => self.variables[variable].set(value, ty),
            None => self.set_field(current, name, value, ty)?,
        }
        Ok(())
    }

    /// The short way for the usual loop: takes a value like the one that was last flushed as immediate data, for the
    /// caller to send. Nothing else may have been set since that flush.
    #[inline]
    pub fn replace_immediate(&mut self, name: &str, value: &[u8], ty: DataType) -> bool {
        // Names are too short to be worth a call of `memcmp`.
        let is_named = |known: &str| known.len() == name.len() && known.bytes().zip(name.bytes()).all(|(a, b)| a == b);
        self.immediate.is_some_and(|(variable, known)| is_named(known) && self.variables[variable].replace(value, ty))
    }

    fn set_field(
        &mut self,
        current: Option<&'a DynamicBindings>,
        name: &str,
        value: &[u8],
        ty: DataType,
    ) -> Result<(), Error> {
        let (name, path) = split_path(name);
        let Some(variable) = self.find(name, false) else {
            return Err(self.refuse(name, &format!("is not per-draw data: add `.per_draw({name:?})` to the node")));
        };
        // None of the pipelines may use it, as when a pass that only writes depth shares its code with another.
        let Some(layout) = layouts_of(current.into_iter().chain(self.pipelines()), variable).next() else {
            return Ok(());
        };
        self.variables[variable].set_field(layout, path, value, ty).map_err(|problem| self.refuse(name, &problem))
    }

    fn pipelines(&self) -> impl Iterator<Item = &'a DynamicBindings> + use<'a> {
        self.job.work.linked().iter().filter_map(|linked| linked.dynamic.as_deref())
    }

    pub fn set_offset(&mut self, name: &str, offset: u32) -> Result<(), Error> {
        let problem =
            || self.refuse(name, &format!("has no dynamic offset: add `.dynamic_offset({name:?})` to the node"));
        let variable = self.find(name, true).ok_or_else(problem)?;
        self.variables[variable].offset = offset;
        Ok(())
    }

    fn state(&mut self, position: usize) -> &mut SetState {
        if self.sets.len() <= position {
            self.sets.resize_with(position + 1, SetState::default);
        }
        &mut self.sets[position]
    }

    /// The caller has bound the group itself. `position` is among the pipeline's dynamic sets.
    pub fn set_fixed_material(&mut self, position: usize) {
        *self.state(position) = SetState::Fixed;
    }

    /// Gives the layout that the material's group will have.
    pub fn set_material(
        &mut self,
        (position, set): (usize, &DynamicSet),
        material: &Material,
        held: &[Option<Held>],
    ) -> Result<Arc<Layout>, Error> {
        let (label, key) = (&self.job.label, &set.layout.key);
        let mut contents = Vec::with_capacity(held.len());
        for (((held, entry), slot), wanted) in held.iter().zip(&set.entries).zip(&key.entries).zip(&key.material) {
            contents.push(match (held, entry) {
                (Some(held), _) => Some(self.held_content(material, held, &slot.ty)?),
                (None, DynamicEntry::Material) => {
                    let problem = format!("has nothing for {:?}: bind {}", wanted.names[0], describe(&slot.ty));
                    return Err(material.refuse(label, &problem));
                }
                (None, entry) => self.content(entry, &slot.ty)?,
            });
        }
        let firsts: SmallVec<[_; 8]> = contents.iter().map(|content| content.as_ref()?.first()).collect();
        let layout = material.fit_layout(self.context.gpu, &set.layout, |entry| firsts[entry].as_ref(), label)?;
        *self.state(position) = SetState::Filled(contents, layout.clone());
        Ok(layout)
    }

    fn held_content(&self, material: &Material, held: &Held, ty: &wgpu::BindingType) -> Result<Content, Error> {
        let resources = self.context.resources;
        let declared = |handle: Handle, span: Span| -> Result<Element, Error> {
            let name = || resources.name(handle).unwrap_or_default();
            let refuse =
                |problem: &str| material.refuse(&self.job.label, &format!("holds {:?}, which {problem}", name()));
            match self.node.of_materials.get(&(handle, *ty)) {
                None => Err(refuse("the node has not declared: give the material to `Draw::materials`")),
                Some(&SetEntry::Buffer(allocation, _)) => {
                    span.length_in(self.context.bound.buffer(allocation).size()).map_err(|problem| refuse(&problem))?;
                    self.context.element(&SetEntry::Buffer(allocation, span), ty)
                }
                Some(entry) => self.context.element(entry, ty),
            }
        };
        Ok(match held {
            Held::Asset(asset) => Content::One((asset.clone(), Tracking::Asset)),
            &Held::Handle(handle, span) => Content::One(declared(handle, span)?),
            &Held::Uniform(id) => Content::One(
                self.context.element(&SetEntry::Uniform(resources.uniform_range(id, &self.job.label)?), ty)?,
            ),
            Held::Array(array, overlay) => {
                let overlay = overlay.iter().map(|&(index, handle, span)| Ok((index, declared(handle, span)?)));
                Content::array(array, overlay.collect::<Result<_, Error>>()?)
            }
        })
    }

    fn content(&self, entry: &DynamicEntry, ty: &wgpu::BindingType) -> Result<Option<Content>, Error> {
        Ok(match entry {
            DynamicEntry::Plain(entry) => Some(Content::One(self.context.element(entry, ty)?)),
            DynamicEntry::Array(array, overlay) => {
                let overlay = overlay.iter().map(|(index, entry)| Ok((*index, self.context.element(entry, ty)?)));
                Some(Content::array(array, overlay.collect::<Result<_, Error>>()?))
            }
            DynamicEntry::PerDraw(..) | DynamicEntry::Material => None,
        })
    }

    /// Gives the sink all that the next draw or dispatch lacks. Each material has been set.
    #[inline]
    pub fn flush(
        &mut self,
        dynamic: &'a DynamicBindings,
        sink: &mut impl BindSink,
        point: BindPoint,
    ) -> Result<(), Error> {
        self.immediate = None;
        for (variable, layout) in &dynamic.per_draw {
            let mut pipelines = self.pipelines();
            let is_prefix = || layouts_of(&mut pipelines, *variable).any(|other| other.size > layout.size);
            if let Err(problem) = self.variables[*variable].check(layout, is_prefix) {
                return Err(self.refuse(&self.node.variables[*variable].name, &problem));
            }
        }
        match &dynamic.immediate {
            &Some((Value::Variable(variable), bytes)) => {
                sink.immediates(point, &self.variables[variable].bytes[..bytes]);
                let is_plain = self.variables[variable].is_whole(bytes)
                    && dynamic.per_draw.iter().filter(|(read, _)| *read == variable).count() == 1;
                self.immediate = is_plain.then_some((variable, &self.node.variables[variable].name));
            }
            Some((Value::Uniform(range), bytes)) => {
                // A Rust value may lack the padding at its end.
                let mut padded = SmallVec::<[u8; 128]>::from(self.context.resources.uniforms.read(range.clone()));
                padded.resize(*bytes, 0);
                sink.immediates(point, &padded);
            }
            None => {}
        }
        for (position, set) in dynamic.sets.iter().enumerate() {
            // Without a material of the other kind, such a set has no state here.
            if !set.is_material || !matches!(self.sets.get(position), None | Some(SetState::Fixed | SetState::Unfilled))
            {
                self.flush_set(position, set, sink, point)?;
            }
        }
        Ok(())
    }

    fn flush_set(
        &mut self,
        position: usize,
        set: &DynamicSet,
        sink: &mut impl BindSink,
        point: BindPoint,
    ) -> Result<(), Error> {
        let mut moved = false;
        let mut offsets = Few::new();
        for (entry, _, value) in &set.offsets {
            offsets.push(match (&set.entries[*entry], value) {
                (&DynamicEntry::PerDraw(variable, bytes), _) => {
                    let (chunk, offset) = self.place(variable, bytes)?;
                    moved |= !self.is_bound_to(position, *entry, chunk);
                    offset
                }
                (_, Value::Variable(variable)) => self.variables[*variable].offset,
                (_, Value::Uniform(range)) => {
                    bytemuck::pod_read_unaligned(self.context.resources.uniforms.read(range.clone()))
                }
            });
        }
        let index = match std::mem::take(self.state(position)) {
            SetState::Bound(index, bound) if !moved && bound == offsets => {
                self.sets[position] = SetState::Bound(index, bound);
                return Ok(());
            }
            SetState::Bound(index, _) if !moved => index,
            state => self.find_group(set, state, sink)?,
        };
        let group = &self.cache.groups[index];
        for ((entry, name, _), &offset) in set.offsets.iter().zip(&offsets) {
            if !matches!(set.entries[*entry], DynamicEntry::PerDraw(..)) {
                self.check_offset(group, *entry, offset).map_err(|problem| self.refuse(name, &problem))?;
            }
        }
        sink.dynamic_group(point, set.group, group, &offsets);
        self.sets[position] = SetState::Bound(index, offsets);
        Ok(())
    }

    /// Puts a variable's value into a chunk, unless it is there. `bytes` is how many a binding shows.
    #[inline]
    fn place(&mut self, variable: usize, bytes: u64) -> Result<(usize, u32), Error> {
        let now = self.now();
        let variable = &mut self.variables[variable];
        match variable.place {
            Some(place) => Ok(place),
            None => {
                // All of it, since the next pipeline may see more.
                variable.bytes.resize(variable.bytes.len().max(bytes as usize), 0);
                Ok(*variable.place.insert(self.cache.chunks.push(self.context.gpu, &variable.bytes, now)?))
            }
        }
    }

    #[inline]
    fn is_bound_to(&self, position: usize, entry: usize, chunk: usize) -> bool {
        let Some(SetState::Bound(index, _)) = self.sets.get(position) else { return false };
        matches!(&self.cache.groups[*index].contents[entry],
            Content::One((Asset::Buffer(buffer, _), _)) if buffer == self.cache.chunks.buffer(chunk))
    }

    /// The position of the group for a set's contents and the present chunks, ready to be bound.
    fn find_group(&mut self, set: &DynamicSet, state: SetState, sink: &mut impl BindSink) -> Result<usize, Error> {
        let (mut contents, layout) = match state {
            SetState::Filled(contents, layout) => (contents, layout),
            SetState::Bound(index, _) => {
                let group = &self.cache.groups[index];
                (group.contents.iter().cloned().map(Some).collect(), group.layout.clone())
            }
            SetState::Unfilled | SetState::Fixed => {
                let entries = set.entries.iter().zip(&set.layout.key.entries);
                let contents = entries.map(|(entry, slot)| self.content(entry, &slot.ty));
                (contents.collect::<Result<_, _>>()?, set.layout.clone())
            }
        };
        for (content, entry) in contents.iter_mut().zip(&set.entries) {
            if let DynamicEntry::PerDraw(variable, bytes) = *entry {
                let (chunk, _) = self.place(variable, bytes)?;
                let asset =
                    Asset::Buffer(self.cache.chunks.buffer(chunk).clone(), Span { offset: 0, size: Some(bytes) });
                *content = Some(Content::One((asset, Tracking::Asset)));
            }
        }
        let (contents, now): (Arc<[_]>, _) = (contents.into_iter().flatten().collect(), self.now());
        let found = self.cache.groups.entry((layout.clone(), contents.clone()));
        let index = found.index();
        let group = found.or_insert_with(|| DynamicGroup::new(layout, contents));
        group.used = now;
        if group.prepared_by != self.recording {
            sink.prepare_group(self.context.gpu, group).map_err(|error| error.in_pass(&self.job.label))?;
            group.prepared_by = self.recording;
        }
        Ok(index)
    }

    /// An error follows the binding's name.
    #[inline]
    fn check_offset(&self, group: &DynamicGroup, entry: usize, offset: u32) -> Result<(), String> {
        let Content::One((Asset::Buffer(buffer, span), _)) = &group.contents[entry] else { return Ok(()) };
        let limits = &self.context.gpu.limits;
        let alignment = crate::nodes::offset_alignment(limits, &group.layout.key.entries[entry].ty);
        if !offset.is_multiple_of(alignment) {
            return Err(format!("has the dynamic offset {offset}: use a multiple of {alignment}"));
        }
        let moved = Span { offset: span.offset + u64::from(offset), ..*span };
        moved
            .length_in(buffer.size())
            .map(drop)
            .map_err(|problem| format!("has the dynamic offset {offset}, but {problem}"))
    }
}

/// How each of these pipelines reads a variable, if it does.
fn layouts_of<'a>(
    pipelines: impl Iterator<Item = &'a DynamicBindings>,
    variable: usize,
) -> impl Iterator<Item = &'a DataLayout> {
    let read = pipelines.flat_map(|dynamic| &dynamic.per_draw);
    read.filter(move |(read, _)| *read == variable).map(|(_, layout)| &**layout)
}
