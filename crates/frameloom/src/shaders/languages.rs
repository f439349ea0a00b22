//! Shaders in other forms than WGSL.

use std::{
    borrow::Cow,
    hash::{Hash, Hasher},
    sync::Arc,
};

use wgpu::naga;

use super::{Part, Shader};

/// What a shader's first part is written in, which holds for the others too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Language {
    Wgsl,
    Naga(SharedIr),
    #[cfg(feature = "glsl")]
    Glsl(naga::ShaderStage),
    #[cfg(feature = "spirv")]
    Spirv(Cow<'static, [u8]>),
    /// With the part's module.
    #[cfg(feature = "wesl")]
    Wesl(Cow<'static, str>),
}

/// IR has no equality of its own, so a shader equals only its clones.
#[derive(Clone, Debug)]
pub(super) struct SharedIr(pub Arc<naga::Module>);

impl PartialEq for SharedIr {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for SharedIr {}

impl Hash for SharedIr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Language {
    fn is_text(&self) -> bool {
        match self {
            Self::Naga(_) => false,
            #[cfg(feature = "spirv")]
            Self::Spirv(_) => false,
            _ => true,
        }
    }
}

impl Shader {
    /// A shader from naga's IR, as naga_oil and other tools give it. Clone the shader to share its compilation.
    ///
    /// A binding goes by its name, or else by that of its struct. Any can be bound by its numbers, with `bind_at`.
    pub fn naga(label: impl Into<Cow<'static, str>>, module: impl Into<Arc<naga::Module>>) -> Self {
        Self::of(Part::new(label, "", Language::Naga(SharedIr(module.into()))))
    }

    /// A shader from the bytes of a SPIR-V module, read as `wgpu::ShaderSource::SpirV` is. Its bindings go by the names
    /// that it has kept, as for [`naga`](Self::naga), and specialisation constants are [constants](Self::constant).
    #[cfg(feature = "spirv")]
    pub fn spirv(label: impl Into<Cow<'static, str>>, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self::of(Part::new(label, "", Language::Spirv(bytes.into())))
    }

    /// One stage in GLSL for Vulkan, read as `wgpu::ShaderSource::Glsl` is. A block without an instance name goes by
    /// its own. For a file, [`glsl!`](crate::glsl) is shorter and can reload.
    #[cfg(feature = "glsl")]
    pub fn glsl(
        label: impl Into<Cow<'static, str>>,
        stage: naga::ShaderStage,
        text: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self::of(Part::new(label, text, Language::Glsl(stage)))
    }

    /// A WESL module, named by its path in the package (`util/color.wesl`) or as it is imported (`other::color`).
    /// Add what it imports with [`and`](Self::and). For files, [`wesl!`](crate::wesl) is shorter and can reload.
    #[cfg(feature = "wesl")]
    pub fn wesl(module: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        let module = module.into();
        Self::of(Part::new(module.clone(), text, Language::Wesl(module)))
    }

    /// Defines a macro for GLSL, or sets a flag for WESL's `@if` to `true` or `false`. Flags are off by default.
    #[cfg(any(feature = "glsl", feature = "wesl"))]
    #[must_use]
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.retain(|(defined, _)| defined != name);
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Says where the one file of this shader lies, for reloading.
    #[doc(hidden)]
    pub fn included_at(self, path: &'static str, manifest: &'static str, file: &'static str) -> Self {
        Self::of(Part { label: path.into(), included_from: Some((manifest, file)), ..self.parts[0].clone() })
    }

    /// What was put together that does not go together.
    pub(super) fn mistake(&self) -> Option<&'static str> {
        let first = &self.parts[0].language;
        let is_foreign = |part: &Part| {
            part.language != Language::Wgsl && std::mem::discriminant(&part.language) != std::mem::discriminant(first)
        };
        if self.parts.len() > 1 && (!first.is_text() || self.parts.iter().any(is_foreign)) {
            Some(
                "`and` joins texts in the language of the first: give another stage with `fragment_shader` or `vertex_shader`",
            )
        } else if !self.defines.is_empty() && (*first == Language::Wgsl || !first.is_text()) {
            Some("`define` is for GLSL and WESL: set an `override` with `constant`")
        } else {
            None
        }
    }
}

/// A [`Shader`] from GLSL files beside the Rust file, joined in order and built into the program. The stage is
/// `Vertex`, `Fragment` or `Compute`: `glsl!(Fragment, "blur.frag")`.
#[cfg(feature = "glsl")]
#[macro_export]
macro_rules! glsl {
    ($stage:ident, $path:literal $(, $more:literal)* $(,)?) => {
        $crate::Shader::glsl($path, $crate::wgpu::naga::ShaderStage::$stage, include_str!($path))
            .included_at($path, env!("CARGO_MANIFEST_DIR"), file!())
            $(.and($crate::glsl!($stage, $more)))*
    };
}

/// A [`Shader`] from a WESL package beside the Rust file, built into the program: the package's folder, the file with
/// the entry points, and every file that it may import.
///
/// `wesl!("shaders", "tonemap.wesl", "util/color.wesl")` lets the first file say `import package::util::color::luma;`.
#[cfg(feature = "wesl")]
#[macro_export]
macro_rules! wesl {
    ($folder:literal, $path:literal $(, $more:literal)* $(,)?) => {
        $crate::Shader::wesl($path, include_str!(concat!($folder, "/", $path)))
            .included_at(concat!($folder, "/", $path), env!("CARGO_MANIFEST_DIR"), file!())
            $(.and($crate::wesl!($folder, $more)))*
    };
}
