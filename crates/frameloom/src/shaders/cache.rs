//! Compiles each shader once.

use std::{sync::Arc, task::Poll};

use frameloom_shader::{ShaderError, Stage};
use rustc_hash::FxHashMap;

use super::{
    Declined, Part, Shader, StageRef,
    fused::{Fused, Recipe, SPARE_FUSED},
    source::Source,
    stage::Compiled,
};
use crate::{
    Error,
    device::{Garbage, Tasks},
};

/// Ends whatever asked for a shader that a task is compiling. Users never see it: the graph knows what is awaited.
pub(super) fn not_ready() -> Error {
    Error::internal("a shader is being compiled")
}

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
    pub tasks: Tasks,
    #[cfg(feature = "hot-reload")]
    pub(super) watcher: Option<super::watch::Watcher>,
}

impl ShaderCache {
    pub fn new(device: &wgpu::Device) -> Self {
        let (compiled, variants, fused, declined, tasks) = Default::default();
        Self {
            features: device.features(),
            compiled,
            variants,
            fused,
            declined,
            tasks,
            #[cfg(feature = "hot-reload")]
            watcher: None,
        }
    }

    #[cfg_attr(not(feature = "hot-reload"), expect(unused_variables))]
    fn reloaded(&self, part: &Part) -> Option<&str> {
        #[cfg(feature = "hot-reload")]
        return self.watcher.as_ref()?.text(part);
        #[cfg(not(feature = "hot-reload"))]
        None
    }

    /// An error with no place goes to the file that the shader is named after.
    pub(super) fn error(&self, shader: &Shader, pass: &str, error: ShaderError) -> Error {
        let is_file_name = |text: &str| text.ends_with(".wgsl") && !text.contains(char::is_whitespace);
        let mut texts = shader.parts.iter().map(|part| self.reloaded(part).unwrap_or(&part.text));
        let cause = match texts.find(|text| is_file_name(text)) {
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
        let source = self.source(shader);
        let compile = if self.tasks.has_spawner() { Source::compile_and_reflect } else { Source::compile };
        let Poll::Ready(compiled) = self.tasks.result(source, compile) else { return Err(not_ready()) };
        let compiled = compiled.map_err(|error| self.error(shader, pass, error))?;
        self.compiled.insert(shader.clone(), compiled.clone());
        Ok(compiled)
    }

    pub(super) fn source(&self, shader: &Shader) -> Source {
        let reloaded = shader.parts.iter().map(|part| self.reloaded(part).map(String::from)).collect();
        Source { shader: shader.clone(), reloaded, features: self.features }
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
    pub fn trim(&mut self, garbage: &mut Garbage) {
        /// Only the excess goes, so that no frame has many to free.
        fn excess<K, V>(
            map: &mut FxHashMap<K, V>,
            spare: usize,
            is_used: impl Fn(&V) -> bool,
        ) -> impl Iterator<Item = (K, V)> {
            let excess = map.values().filter(|value| !is_used(value)).count().saturating_sub(spare);
            map.extract_if(move |_, value| !is_used(value)).take(excess)
        }
        let is_used = |compiled: &Arc<Compiled>| Arc::strong_count(compiled) > 1;
        garbage.add(excess(&mut self.fused, SPARE_FUSED, |fused| is_used(&fused.stage.compiled)));
        garbage.add(excess(&mut self.variants, 128, |variant| variant.as_ref().is_ok_and(|it| is_used(&it.compiled))));
        garbage.add(excess(&mut self.compiled, 128, is_used));
    }

    /// Forgets every compilation, because its wgpu module belongs to an old device or may be invalid.
    pub fn clear(&mut self, device: &wgpu::Device) {
        self.tasks.clear();
        *self = Self {
            tasks: std::mem::take(&mut self.tasks),
            #[cfg(feature = "hot-reload")]
            watcher: self.watcher.take(),
            ..Self::new(device)
        };
    }
}
