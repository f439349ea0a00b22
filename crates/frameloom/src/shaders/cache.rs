//! Compiles each shader once.

use std::{hash::BuildHasher, sync::Arc};

use frameloom_shader::{File, Module, Options, ShaderError, Stage};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    Declined, Language, Part, Shader, StageRef,
    fused::{Fused, Recipe},
    stage::Compiled,
};
use crate::Error;

/// A rewritten form of an entry point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variant {
    /// With the colour outputs whose locations have a bit.
    Outputs(u32),
    /// With the uniform at this group and binding as immediate data.
    Immediate(u32, u32),
}

pub(crate) struct ShaderCache {
    features: wgpu::Features,
    pub(super) compiled: FxHashMap<Shader, Arc<Compiled>>,
    variants: FxHashMap<(StageRef, Variant), Result<StageRef, ShaderError>>,
    pub(super) fused: FxHashMap<Recipe, Arc<Fused>>,
    pub declined: Declined,
    #[cfg(feature = "hot-reload")]
    pub(super) watcher: Option<super::watch::Watcher>,
}

impl ShaderCache {
    pub fn new(device: &wgpu::Device) -> Self {
        let (compiled, variants, fused, declined) = Default::default();
        Self {
            features: device.features(),
            compiled,
            variants,
            fused,
            declined,
            #[cfg(feature = "hot-reload")]
            watcher: None,
        }
    }

    fn file<'a>(&'a self, part: &'a Part) -> File<'a> {
        #[cfg(feature = "hot-reload")]
        if let Some(text) = self.watcher.as_ref().and_then(|watcher| watcher.text(part)) {
            return File { name: &part.label, text };
        }
        File { name: &part.label, text: &part.text }
    }

    /// An error with no place goes to the file that the shader is named after.
    pub(super) fn error(&self, shader: &Shader, pass: &str, error: ShaderError) -> Error {
        let is_file_name = |text: &str| text.ends_with(".wgsl") && !text.contains(char::is_whitespace);
        let cause = match shader.parts.iter().map(|part| self.file(part).text).find(|text| is_file_name(text)) {
            Some(file) => format!("`Shader::new` takes WGSL, not a file name: write `wgsl!({file:?})`"),
            None => error.message,
        };
        let (file, line) = error.place.unwrap_or_else(|| (shader.label().into(), 1));
        Error::Shader { pass: pass.into(), file, line, cause }
    }

    pub fn compile(&mut self, shader: &Shader, pass: &str) -> Result<Arc<Compiled>, Error> {
        if let Some(compiled) = self.compiled.get(shader) {
            return Ok(compiled.clone());
        }
        #[cfg(feature = "hot-reload")]
        if let Some(watcher) = &mut self.watcher {
            watcher.watch(shader);
        }
        if let Some(problem) = shader.mistake() {
            return Err(Error::Shader {
                pass: pass.into(),
                file: shader.label().into(),
                line: 1,
                cause: problem.into(),
            });
        }
        let module = self.read(shader).map_err(|error| self.error(shader, pass, error))?;
        let texts: Vec<_> = shader.parts.iter().map(|part| self.file(part).text).collect();
        let compiled = Compiled::new(shader.label(), module, FxBuildHasher.hash_one((shader, texts)));
        self.compiled.insert(shader.clone(), compiled.clone());
        Ok(compiled)
    }

    fn read(&self, shader: &Shader) -> Result<Module, ShaderError> {
        let constants: Vec<_> = shader.constants.iter().map(|(name, bits)| (&**name, f64::from_bits(*bits))).collect();
        let defines: Vec<_> = shader.defines.iter().map(|(name, value)| (&**name, &**value)).collect();
        let options = Options { constants: &constants, defines: &defines, features: self.features };
        let files: Vec<_> = shader.parts.iter().map(|part| self.file(part)).collect();
        match &shader.parts[0].language {
            Language::Wgsl => Module::from_wgsl(&files, &options),
            Language::Naga(ir) => Module::from_ir(wgpu::naga::Module::clone(&ir.0), &options),
            #[cfg(feature = "glsl")]
            Language::Glsl(stage) => Module::from_glsl(&files, *stage, &options),
            #[cfg(feature = "spirv")]
            Language::Spirv(bytes) => Module::from_spirv(bytes, &options),
            #[cfg(feature = "wesl")]
            Language::Wesl(_) => {
                let files = shader.parts.iter().zip(files).map(|(part, file)| frameloom_shader::WeslFile {
                    module: if let Language::Wesl(module) = &part.language { module } else { &part.label },
                    file,
                });
                Module::from_wesl(&files.collect::<Vec<_>>(), &options)
            }
        }
    }

    pub fn stage(&mut self, shader: &Shader, stage: Stage, name: Option<&str>, pass: &str) -> Result<StageRef, Error> {
        StageRef::new(self.compile(shader, pass)?, stage, name).map_err(|error| self.error(shader, pass, error))
    }

    /// A fragment stage with only the colour outputs whose locations have their bit in `keep`.
    pub fn without_outputs(&mut self, fragment: &StageRef, keep: u32, pass: &str) -> Result<StageRef, Error> {
        self.variant(fragment, Variant::Outputs(keep)).map_err(|error| Error::misuse(pass, error.message))
    }

    /// A stage with one of its uniforms as immediate data, if it can be.
    pub fn uniform_as_immediate(&mut self, stage: &StageRef, group: u32, binding: u32) -> Option<StageRef> {
        self.variant(stage, Variant::Immediate(group, binding)).ok()
    }

    fn variant(&mut self, stage: &StageRef, variant: Variant) -> Result<StageRef, ShaderError> {
        let (Compiled { label, module, fingerprint, .. }, entry) = (&*stage.compiled, stage.entry());
        let rewrite = || {
            let rewritten = match variant {
                Variant::Outputs(keep) => module.without_outputs(entry, keep),
                Variant::Immediate(group, binding) => module.uniform_as_immediate(entry, group, binding),
            };
            StageRef::new(Compiled::new(label, rewritten?, *fingerprint), entry.stage, None)
        };
        self.variants.entry((stage.clone(), variant)).or_insert_with(rewrite).clone()
    }

    /// Forgets what no pass and no cached pipeline uses, once there is much of it.
    pub fn trim(&mut self) {
        fn trim<K, V>(map: &mut FxHashMap<K, V>, is_used: impl Fn(&V) -> bool) {
            const SPARE: usize = 128;
            if map.values().filter(|value| !is_used(value)).count() > SPARE {
                map.retain(|_, value| is_used(value));
            }
        }
        let is_used = |compiled: &Arc<Compiled>| Arc::strong_count(compiled) > 1;
        trim(&mut self.fused, |fused| is_used(&fused.stage.compiled));
        trim(&mut self.variants, |variant| variant.as_ref().is_ok_and(|variant| is_used(&variant.compiled)));
        trim(&mut self.compiled, is_used);
    }

    /// Forgets every compilation, because its wgpu module belongs to an old device or may be invalid.
    pub fn clear(&mut self, device: &wgpu::Device) {
        *self = Self {
            #[cfg(feature = "hot-reload")]
            watcher: self.watcher.take(),
            ..Self::new(device)
        };
    }
}
