//! What a node, a pipeline or a material binds, by name.

use std::sync::Arc;

use frameloom_shader::DataLayout;

use super::{
    BindingArray, BufferRange,
    data::{DataType, split_path},
    parameters::Parameters,
};
use crate::{
    BufferHandle, Error, Handle, Resources, Sampler, TextureHandle, Uniform,
    device::{Asset, Span},
    shaders::StageRef,
    slots::Id,
};

/// What a shader's binding is given. Each of these converts into it:
///
/// | binding | takes |
/// | --- | --- |
/// | a texture | a [`TextureHandle`], or a static asset as `&wgpu::TextureView` |
/// | a buffer | a [`BufferHandle`] or a [`BufferRange`], or a static asset as `&wgpu::Buffer` or `wgpu::BufferSlice` |
/// | a uniform, or immediate data | a [`Uniform`], and a uniform also what a buffer takes |
/// | a sampler | a [`Sampler`] or a `&wgpu::Sampler` |
/// | an acceleration structure | a [`&TlasHandle`](crate::TlasHandle), or a static asset as `&wgpu::Tlas` |
/// | an external texture | a `&wgpu::ExternalTexture`, or what a texture takes |
/// | a `binding_array` | a [`&BindingArray`](BindingArray), or an array or a `Vec` of what its elements take |
///
/// The planner never sees static assets, so shaders may only read them. Import what a pass writes.
#[derive(Clone, Debug)]
pub struct Binding(pub(super) Given);

#[derive(Clone, Debug)]
pub(super) enum Given {
    Handle(Handle, Span),
    Asset(Asset),
    /// With `prefix`, shaders may declare only its start.
    Uniform {
        id: Id,
        ty: DataType,
        prefix: bool,
    },
    Inline(Inline),
    /// With the entries that lie over the array's own.
    Array(BindingArray, Vec<(u32, Given)>),
    Tlas(super::TlasHandle),
    PerDraw,
}

/// Parameters that a node or a material holds itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Inline {
    pub value: Parameters,
    /// Once a node has declared, and if its shaders use it: its uniform, and how they read that.
    pub declared: Option<(Id, Arc<DataLayout>)>,
    /// The value before the first `set` that could not yet be checked.
    before_set: Option<Parameters>,
}

macro_rules! binds {
    ($($from:ty => |$value:ident| $given:expr;)*) => {$(
        impl From<$from> for Binding {
            fn from($value: $from) -> Self {
                Self($given)
            }
        }
    )*};
}

binds! {
    TextureHandle => |texture| Given::Handle(texture.into(), Span::default());
    BufferHandle => |buffer| Given::Handle(buffer.into(), Span::default());
    BufferRange => |range| Given::Handle(range.buffer.into(), range.span);
    Sampler => |sampler| Given::Asset(Asset::Sampler(sampler));
    &wgpu::Sampler => |sampler| Given::Asset(Asset::WgpuSampler(sampler.clone()));
    &wgpu::TextureView => |view| Given::Asset(Asset::View(view.clone()));
    &wgpu::Buffer => |buffer| Given::Asset(Asset::Buffer(buffer.clone(), Span::default()));
    wgpu::BufferSlice<'_> => |slice| Given::Asset(Asset::Buffer(slice.buffer().clone(), slice.into()));
    wgpu::BufferBinding<'_> => |binding| Given::Asset(binding.into());
    &super::TlasHandle => |tlas| Given::Tlas(tlas.clone());
    &wgpu::Tlas => |tlas| Given::Asset(Asset::Tlas { tlas: Arc::new(tlas.clone()), is_tracked: false });
    &wgpu::ExternalTexture => |external| Given::Asset(Asset::External(external.clone()));
    &BindingArray => |array| Given::Array(array.clone(), Vec::new());
}

impl<T> From<Uniform<T>> for Binding {
    fn from(uniform: Uniform<T>) -> Self {
        Self(Given::Uniform { id: uniform.id, ty: DataType::of::<T>(), prefix: false })
    }
}

impl<T> Uniform<T> {
    /// What to bind for a shader that declares only the first members of `T`.
    pub fn prefix(self) -> Binding {
        Binding(Given::Uniform { id: self.id, ty: DataType::of::<T>(), prefix: true })
    }
}

impl<B: Into<Binding>, const N: usize> From<[B; N]> for Binding {
    fn from(list: [B; N]) -> Self {
        Self(BindingArray::of_list(list.into_iter().map(B::into)))
    }
}

impl<B: Into<Binding>> From<Vec<B>> for Binding {
    fn from(list: Vec<B>) -> Self {
        Self(BindingArray::of_list(list.into_iter().map(B::into)))
    }
}

/// The name of a binding that is given by its numbers.
pub(super) fn numbered(group: u32, binding: u32) -> String {
    format!("@group({group}) @binding({binding})")
}

/// Where a buffer binding's dynamic offset is to come from.
#[derive(Clone, Copy, Debug)]
pub(super) enum GivenOffset {
    Recorder,
    Uniform(Id),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Bindings {
    pub list: Vec<(String, Given)>,
    pub offsets: Vec<(String, GivenOffset)>,
    /// Whether inline parameters were set since they were last handed to the resources.
    changed: bool,
    mistake: Option<String>,
}

impl Bindings {
    pub fn of(list: Vec<(String, Given)>) -> Self {
        Self { list, ..Self::default() }
    }

    pub fn bind(&mut self, name: &str, given: Given) {
        self.list.retain(|(bound, _)| bound != name);
        self.list.push((name.into(), given));
    }

    pub fn get(&self, name: &str) -> Option<&Given> {
        self.list.iter().find(|(bound, _)| bound == name).map(|(_, given)| given)
    }

    #[inline]
    pub fn inline_mut(&mut self, name: &str) -> Option<&mut Inline> {
        self.list.iter_mut().find_map(|(bound, given)| match given {
            Given::Inline(inline) if bound == name => Some(inline),
            _ => None,
        })
    }

    /// Gives inline parameters, or one of their fields, a first value.
    pub fn uniform(&mut self, name: &str, value: &[u8], ty: DataType) {
        let (name, path) = split_path(name);
        if self.inline_mut(name).is_none() {
            self.bind(name, Given::Inline(Inline::default()));
        }
        if let Some(inline) = self.inline_mut(name) {
            inline.value.set(path, value, ty);
        }
    }

    /// Changes inline parameters. A value that does not fit is dropped, and fails the next frame.
    #[inline]
    pub fn set(&mut self, name: &str, value: &[u8], ty: DataType) {
        self.changed = true;
        if !self.inline_mut(name).is_some_and(|inline| inline.value.replace_whole(value, ty)) {
            self.set_checked(name, value, ty);
        }
    }

    fn set_checked(&mut self, name: &str, value: &[u8], ty: DataType) {
        let (name, path) = split_path(name);
        let Some(inline) = self.inline_mut(name) else {
            self.mistake = Some(format!("`set` needs an earlier `uniform({name:?}, ..)`"));
            return;
        };
        let before = inline.value.clone();
        inline.value.set(path, value, ty);
        match inline.declared.as_ref().map(|(_, layout)| inline.value.compose(layout)) {
            None => _ = inline.before_set.get_or_insert(before),
            Some(Ok(_)) => {}
            Some(Err(problem)) => {
                inline.value = before;
                self.mistake = Some(format!("in `set`, {name:?} {problem}"));
            }
        }
    }

    #[inline]
    pub fn upload(&mut self, resources: &mut Resources, node: &str) -> Result<(), Error> {
        if std::mem::take(&mut self.changed) {
            for (name, given) in &self.list {
                let Given::Inline(Inline { value, declared: Some((id, layout)), .. }) = given else { continue };
                match value.whole().filter(|whole| whole.len() == layout.size as usize) {
                    Some(whole) => resources.set_bytes(*id, whole),
                    None => {
                        let bytes = value.compose(layout).map_err(|problem| refuse(node, name, &problem))?;
                        resources.set_bytes(*id, &bytes);
                    }
                }
            }
        }
        self.mistake.take().map_or(Ok(()), |problem| Err(Error::misuse(node, problem)))
    }

    /// Creates the inline uniforms, and refuses names that none of the shaders has.
    pub fn declare<'s>(
        &mut self,
        resources: &mut Resources,
        node: &str,
        stages: impl Iterator<Item = &'s StageRef> + Clone,
    ) -> Result<(), Error> {
        self.declare_for(resources, node, std::iter::once((stages, &Self::default())))
    }

    /// The same for several pipelines, each with its stages and the bindings that it has itself.
    pub fn declare_for<'s, 'b, Stages: Iterator<Item = &'s StageRef> + Clone>(
        &mut self,
        resources: &mut Resources,
        node: &str,
        pipelines: impl Iterator<Item = (Stages, &'b Self)> + Clone,
    ) -> Result<(), Error> {
        let stages = pipelines.clone().flat_map(|(stages, _)| stages);
        let names = self.list.iter().map(|(name, _)| name).chain(self.offsets.iter().map(|(name, _)| name));
        let is_known = |name: &str| {
            stages.clone().any(|stage| stage.compiled.module.declares(name) || find_used(stage, name).is_some())
        };
        let unknown: Vec<_> = names.filter(|name| !is_known(name)).map(|name| format!("{name:?}")).collect();
        if !unknown.is_empty() {
            let used = stages.map(StageRef::entry).flat_map(|entry| {
                let immediate = entry.immediate.iter().map(|immediate| &immediate.name);
                entry.bindings.iter().map(|binding| &binding.name).chain(immediate)
            });
            let (unknown, used) = (unknown.join(" or "), used.collect::<std::collections::BTreeSet<_>>());
            return Err(Error::misuse(node, format!("its shader has no binding {unknown}: bind one of {used:?}")));
        }
        for (name, given) in &mut self.list {
            let Given::Inline(inline) = given else { continue };
            inline.declared = None;
            let askers = pipelines.clone().filter(|(_, own)| own.get(name).is_none()).flat_map(|(stages, _)| stages);
            let Some(layout) = { askers }.find_map(|stage| find_used(stage, name)?) else { continue };
            let before_set = inline.before_set.take();
            let bytes = inline.value.compose(layout).map_err(|problem| {
                inline.value = before_set.unwrap_or_else(|| inline.value.clone());
                refuse(node, name, &problem)
            })?;
            inline.declared = Some((resources.uniform_bytes(&format!("{node}.{name}"), &bytes), layout.clone()));
        }
        Ok(())
    }
}

pub(super) fn refuse(node: &str, name: &str, problem: &str) -> Error {
    Error::misuse(node, format!("binding {name:?} {problem}"))
}

/// If a stage uses something of this name: the layout of its data, if it has any.
fn find_used<'s>(stage: &'s StageRef, name: &str) -> Option<Option<&'s Arc<DataLayout>>> {
    let entry = stage.entry();
    let by_number = name.starts_with('@');
    let binding = (entry.bindings.iter())
        .find(|used| used.name == name || (by_number && numbered(used.group, used.binding) == name));
    let immediate = entry.immediate.as_ref().filter(|immediate| immediate.name == name);
    binding.map(|used| used.layout.as_ref()).or(immediate.map(|immediate| Some(&immediate.layout)))
}

/// The methods of all that binds by name. The type has a `bindings` field. `$changed` is a method to call afterwards.
macro_rules! binding_methods {
    ($($changed:ident)?) => {
        /// Gives the shader's binding of this name a resource, a uniform, a sampler or a static asset.
        /// How the shader declares and uses the binding tells the graph whether it is read or written.
        pub fn bind(mut self, name: &str, binding: impl Into<crate::Binding>) -> Self {
            self.bindings.bind(name, binding.into().0);
            self$(.$changed())?
        }

        /// Like [`bind`](Self::bind), for a shader without names. Other methods that take a name take
        /// `"@group(0) @binding(1)"` for that.
        pub fn bind_at(self, group: u32, binding: u32, given: impl Into<crate::Binding>) -> Self {
            self.bind(&super::binding::numbered(group, binding), given)
        }

        /// Gives the shader's uniform or immediate data of this name a value that is held here.
        ///
        /// A whole value must follow WGSL's layout, padding included. A name such as `"light.color"` or
        /// `"lights[2].range"` sets one field wherever the shader has it, and fields that are never set are zero. Give
        /// literals their type: `0.5f32`, `3u32`.
        pub fn uniform<T: crate::ShaderData>(mut self, name: &str, value: T) -> Self {
            value.with_bytes(|bytes| self.bindings.uniform(name, bytes, super::DataType::of::<T>()));
            self$(.$changed())?
        }
    };
}

/// The method of every described node with a shader. The type has a `bindings` field.
macro_rules! offset_method {
    () => {
        /// Moves the range that the buffer binding of this name shows by a dynamic offset in bytes, which can be
        /// [`set`](crate::Resources::set) for each frame without planning. It must be a multiple of the device's offset
        /// alignment. A buffer that is bound without an end shows as much as the shader's type takes.
        pub fn offset_by(mut self, name: &str, offset: crate::Uniform<u32>) -> Self {
            self.bindings.offsets.insert(0, (name.into(), super::binding::GivenOffset::Uniform(offset.id)));
            self
        }
    };
}

/// The methods of a described node that is a pass by itself. The type has `bindings` and `skipped` fields.
macro_rules! single_node_pass {
    ($type:ty) => {
        impl $type {
            /// Changes a value given to [`uniform`](Self::uniform), or one field of it, once this is a pass of a graph.
            #[inline]
            pub fn set<T: crate::ShaderData>(&mut self, name: &str, value: T) {
                value.with_bytes(|bytes| self.bindings.set(name, bytes, super::DataType::of::<T>()));
            }

            /// Skips this [`skippable`](Self::skippable) pass in every frame, until told otherwise.
            pub fn set_skipped(&mut self, skipped: bool) {
                self.skipped = skipped;
            }

            pub(crate) fn name(&self) -> &str {
                &self.outline.name
            }
        }
    };
}

pub(super) use binding_methods;
pub(super) use offset_method;
pub(super) use single_node_pass;
