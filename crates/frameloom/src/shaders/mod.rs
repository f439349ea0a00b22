//! Shader sources, and the cache of what they compile and fuse to.

mod cache;
mod declined;
mod fullscreen;
mod fused;
mod languages;
mod source;
mod stage;
#[cfg(feature = "hot-reload")]
mod watch;

use std::{
    borrow::Cow,
    hash::{BuildHasher, Hash, Hasher},
    sync::Arc,
};

use self::languages::Language;
pub(crate) use self::{
    cache::ShaderCache,
    declined::{Declined, Form},
    fullscreen::{Fullscreen, VertexChoice},
    fused::{FusedStage, SPARE_FUSED},
    stage::StageRef,
};

/// WGSL text, or a shader in another form. It is compiled when a pass that uses it declares, and once for all that use it.
#[derive(Clone, Debug)]
pub struct Shader {
    /// At least one.
    parts: Arc<[Part]>,
    defines: Vec<(String, String)>,
    constants: Vec<(String, u64)>,
    /// Of the parts, so that a lookup does not read their text.
    hash: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Part {
    label: Cow<'static, str>,
    text: Cow<'static, str>,
    language: Language,
    /// The manifest folder and the Rust file that `label` is relative to.
    included_from: Option<(&'static str, &'static str)>,
}

impl Part {
    fn new(label: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>, language: Language) -> Self {
        Self { label: label.into(), text: text.into(), language, included_from: None }
    }
}

impl Shader {
    /// A shader from text. Errors name it by `label`. For a file, [`wgsl!`](crate::wgsl) is shorter and can reload.
    pub fn new(label: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        Self::of(Part::new(label, text, Language::Wgsl))
    }

    #[doc(hidden)]
    pub fn included(path: &'static str, text: &'static str, manifest: &'static str, file: &'static str) -> Self {
        Self::of(Part { included_from: Some((manifest, file)), ..Part::new(path, text, Language::Wgsl) })
    }

    fn of(part: Part) -> Self {
        let parts: Arc<[Part]> = Arc::new([part]);
        Self { hash: rustc_hash::FxBuildHasher.hash_one(&parts), parts, defines: Vec::new(), constants: Vec::new() }
    }

    /// The label of the file that is likely to hold its entry points.
    fn label(&self) -> &str {
        match self.parts[0].language {
            #[cfg(feature = "wesl")]
            Language::Wesl(_) => &self.parts[0].label,
            _ => &self.parts[self.parts.len() - 1].label,
        }
    }

    /// This shader's text followed by another's, to share structs and functions. Errors still name file and line.
    /// After a WESL module, the other is one that it can import.
    #[must_use]
    pub fn and(mut self, other: Shader) -> Self {
        self.constants.extend(other.constants);
        self.defines.extend(other.defines);
        let parts: Arc<[Part]> = self.parts.iter().chain(&*other.parts).cloned().collect();
        Self { hash: rustc_hash::FxBuildHasher.hash_one(&parts), parts, ..self }
    }

    /// Sets an `override` constant, by its name or the digits of its `@id`.
    #[must_use]
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.retain(|(set, _)| set != name);
        self.constants.push((name.into(), value.into().to_bits()));
        self
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
            && (&self.constants, &self.defines, &self.parts) == (&other.constants, &other.defines, &other.parts)
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.hash, &self.constants, &self.defines).hash(state);
    }
}

/// A [`Shader`] from WGSL files beside the Rust file, joined in order and built into the program.
///
/// With the `hot-reload` feature, `Graph::watch_shaders` reloads them when they change.
#[macro_export]
macro_rules! wgsl {
    ($path:literal $(, $more:literal)* $(,)?) => {
        $crate::Shader::included($path, include_str!($path), env!("CARGO_MANIFEST_DIR"), file!())
            $(.and($crate::wgsl!($more)))*
    };
}
