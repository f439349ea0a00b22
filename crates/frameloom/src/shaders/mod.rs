//! WGSL sources, and the cache of what they compile and fuse to.

mod cache;
#[cfg(feature = "hot-reload")]
mod watch;

use std::{
    borrow::Cow,
    hash::{BuildHasher, Hash, Hasher},
    sync::Arc,
};

pub(crate) use self::cache::{FusedStage, ShaderCache, StageRef};

/// WGSL source text. It is compiled when a pass that uses it declares, and once for all that use it.
#[derive(Clone, Debug)]
pub struct Shader {
    parts: Arc<[Part]>,
    constants: Vec<(String, u64)>,
    /// Of the parts, so that a lookup does not read their text.
    hash: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Part {
    label: Cow<'static, str>,
    text: Cow<'static, str>,
    /// The manifest folder and the Rust file that `label` is relative to.
    included_from: Option<(&'static str, &'static str)>,
}

impl Shader {
    /// A shader from text. Errors name it by `label`. For a file, [`wgsl!`](crate::wgsl) is shorter and can reload.
    pub fn new(label: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        Self::from_parts([Part { label: label.into(), text: text.into(), included_from: None }], Vec::new())
    }

    #[doc(hidden)]
    pub fn included(path: &'static str, text: &'static str, manifest: &'static str, file: &'static str) -> Self {
        Self::from_parts(
            [Part { label: path.into(), text: text.into(), included_from: Some((manifest, file)) }],
            Vec::new(),
        )
    }

    fn from_parts(parts: impl IntoIterator<Item = Part>, constants: Vec<(String, u64)>) -> Self {
        let parts: Arc<[Part]> = parts.into_iter().collect();
        Self { hash: rustc_hash::FxBuildHasher.hash_one(&parts), parts, constants }
    }

    /// This shader's text followed by another's, to share structs and functions. Errors still name file and line.
    #[must_use]
    pub fn and(mut self, other: Shader) -> Self {
        self.constants.extend(other.constants);
        Self::from_parts(self.parts.iter().chain(&*other.parts).cloned(), self.constants)
    }

    /// Sets an `override` constant.
    #[must_use]
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.retain(|(set, _)| set != name);
        self.constants.push((name.into(), value.into().to_bits()));
        self
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.constants == other.constants && self.parts == other.parts
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.hash, &self.constants).hash(state);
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
