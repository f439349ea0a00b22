//! What a node binds, by name.

use smallvec::SmallVec;

use super::numbers::Numbers;
use crate::{BufferHandle, Error, Handle, Resources, Sampler, TextureHandle, Uniform, shaders::StageRef, slots::Id};

/// What a shader's binding is given: a handle, a [`Uniform`], a [`Sampler`], or a static asset as
/// `&wgpu::TextureView` or `&wgpu::Buffer`. Each converts into it.
///
/// The planner never sees static assets, so shaders may only read them. Import what a pass writes.
#[derive(Clone, Debug)]
pub struct Binding(pub(super) Given);

#[derive(Clone, Debug)]
pub(super) enum Given {
    Handle(Handle),
    Source(Source),
    Uniform(Id, Numbers),
    /// Parameters that the node holds itself, with their uniform once it has declared.
    Inline(SmallVec<[u8; 64]>, Id, Numbers),
}

/// Where a binding's data comes from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// A position in the node's uses.
    Use(usize),
    Uniform(Id),
    Sampler(Sampler),
    View(wgpu::TextureView),
    Buffer(wgpu::Buffer),
    Material,
}

/// One binding of a pipeline.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub name: String,
    pub group: u32,
    pub layout: wgpu::BindGroupLayoutEntry,
    pub source: Source,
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
    TextureHandle => |texture| Given::Handle(texture.into());
    BufferHandle => |buffer| Given::Handle(buffer.into());
    Sampler => |sampler| Given::Source(Source::Sampler(sampler));
    &wgpu::TextureView => |view| Given::Source(Source::View(view.clone()));
    &wgpu::Buffer => |buffer| Given::Source(Source::Buffer(buffer.clone()));
}

impl<T> From<Uniform<T>> for Binding {
    fn from(uniform: Uniform<T>) -> Self {
        Self(Given::Uniform(uniform.id, Numbers::of::<T>()))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Bindings {
    pub list: Vec<(String, Given)>,
    /// Whether inline parameters were set since they were last handed to the resources.
    changed: bool,
    mistake: Option<String>,
}

impl Bindings {
    pub fn bind(&mut self, name: &str, given: Given) {
        self.list.retain(|(bound, _)| bound != name);
        self.list.push((name.into(), given));
    }

    #[inline]
    pub fn set(&mut self, name: &str, value: &[u8], numbers: Numbers) {
        match self.list.iter_mut().find(|(bound, _)| bound == name) {
            Some((_, Given::Inline(bytes, _, earlier))) => match numbers.misfit_after(*earlier) {
                None if bytes.len() == value.len() => bytes.copy_from_slice(value),
                None => {
                    let (has, given) = (bytes.len(), value.len());
                    let problem = format!("`set` gives {name:?} {given} bytes, where `uniform` gave it {has}");
                    self.mistake = Some(format!("{problem}: give it the same type"));
                }
                Some(misfit) => self.mistake = Some(format!("`set` gives {name:?} {misfit}")),
            },
            _ => self.mistake = Some(format!("`set` needs an earlier `uniform({name:?}, ..)`")),
        }
        self.changed = true;
    }

    #[inline]
    pub fn upload(&mut self, resources: &mut Resources, node: &str) -> Result<(), Error> {
        if std::mem::take(&mut self.changed) {
            for (_, given) in &self.list {
                if let Given::Inline(bytes, id, _) = given {
                    resources.set_bytes(*id, bytes);
                }
            }
        }
        self.mistake.take().map_or(Ok(()), |problem| Err(Error::misuse(node, problem)))
    }

    /// Creates the inline uniforms, and refuses names that none of the node's shaders has.
    pub fn declare<'s>(
        &mut self,
        resources: &mut Resources,
        node: &str,
        stages: impl Iterator<Item = &'s StageRef> + Clone,
    ) -> Result<(), Error> {
        for (name, given) in &mut self.list {
            if !stages.clone().any(|stage| stage.compiled.module.declares(name)) {
                let used = stages.flat_map(|stage| &stage.entry().bindings).map(|binding| &binding.name);
                let used: std::collections::BTreeSet<_> = used.collect();
                return Err(Error::misuse(node, format!("its shader has no binding {name:?}: bind one of {used:?}")));
            }
            if let Given::Inline(bytes, id, _) = given {
                *id = resources.uniform_bytes(&format!("{node}.{name}"), bytes);
            }
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Given> {
        self.list.iter().find(|(bound, _)| bound == name).map(|(_, given)| given)
    }
}

/// The methods of every described node with a shader. The type has a `bindings` field.
macro_rules! binding_methods {
    () => {
        /// Gives the shader's binding of this name a resource, a uniform, a sampler or a static asset.
        /// How the shader declares and uses the binding tells the graph whether it is read or written.
        pub fn bind(mut self, name: &str, binding: impl Into<crate::Binding>) -> Self {
            self.bindings.bind(name, binding.into().0);
            self
        }

        /// Gives the shader's uniform of this name a value that the node holds itself.
        ///
        /// Its bytes must follow WGSL's layout, padding included. Give literals their type: `0.5f32`, `3u32`.
        pub fn uniform<T: bytemuck::NoUninit>(mut self, name: &str, value: T) -> Self {
            let (bytes, numbers) = (bytemuck::bytes_of(&value).into(), super::numbers::Numbers::of::<T>());
            self.bindings.bind(name, super::binding::Given::Inline(bytes, Default::default(), numbers));
            self
        }
    };
}

/// The methods of a described node that is a pass by itself. The type has `bindings` and `skipped` fields.
macro_rules! single_node_pass {
    ($type:ty) => {
        impl $type {
            /// Changes a value given to [`uniform`](Self::uniform), once this is a pass of a graph.
            #[inline]
            pub fn set<T: bytemuck::NoUninit>(&mut self, name: &str, value: T) {
                self.bindings.set(name, bytemuck::bytes_of(&value), super::numbers::Numbers::of::<T>());
            }

            /// Skips this [`skippable`](Self::skippable) pass in every frame, until told otherwise.
            pub fn set_skipped(&mut self, skipped: bool) {
                self.skipped = skipped;
            }

            pub(crate) fn name(&self) -> &str {
                &self.outline.name
            }

            /// Hands over the values that were [`set`](Self::set).
            #[inline]
            pub(crate) fn upload(&mut self, resources: &mut crate::Resources) -> Result<(), crate::Error> {
                self.bindings.upload(resources, &self.outline.name)
            }
        }
    };
}

pub(super) use binding_methods;
pub(super) use single_node_pass;
