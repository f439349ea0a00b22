use std::{
    hash::{Hash, Hasher},
    sync::{Arc, OnceLock},
};

use frameloom_shader::{Entry, FuseStage, Module, Origin, ShaderError, Stage};
use rustc_hash::FxHashMap;

use super::{Part, Shader};
use crate::Error;

#[derive(Debug)]
pub(crate) struct Compiled {
    pub label: String,
    pub module: Module,
    gpu: OnceLock<wgpu::ShaderModule>,
}

/// An entry point. Two are equal when they come from the same compilation.
#[derive(Clone, Debug)]
pub(crate) struct StageRef {
    pub compiled: Arc<Compiled>,
    stage: Stage,
    name: Arc<str>,
}

impl StageRef {
    fn new(compiled: Arc<Compiled>, stage: Stage, name: Option<&str>) -> Result<Self, ShaderError> {
        let name = compiled.module.entry(stage, name)?.name.as_str().into();
        Ok(Self { compiled, stage, name })
    }

    pub fn entry(&self) -> &Entry {
        self.compiled.module.entry(self.stage, Some(&self.name)).expect("`new` found this entry point")
    }

    /// Call it where wgpu's errors are caught. A refused module is not kept, so each user gets the real cause.
    pub fn gpu(&self, device: &wgpu::Device) -> Result<&wgpu::ShaderModule, Error> {
        let Compiled { label, module, gpu } = &*self.compiled;
        if let Some(module) = gpu.get() {
            return Ok(module);
        }
        let descriptor =
            wgpu::ShaderModuleDescriptor { label: Some(label), source: wgpu::ShaderSource::Wgsl(module.wgsl().into()) };
        let created = crate::device::catch(device, || device.create_shader_module(descriptor))?;
        Ok(gpu.get_or_init(|| created))
    }
}

impl PartialEq for StageRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.compiled, &other.compiled) && self.name == other.name
    }
}

impl Eq for StageRef {}

impl Hash for StageRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.compiled), &self.name).hash(state);
    }
}

/// One member of a fused shader.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct FusedStage {
    pub stage: StageRef,
    /// Binding names, each with the earlier member that it reads.
    pub inputs: Vec<(String, usize)>,
    pub format: wgpu::TextureFormat,
}

pub(crate) struct Fused {
    pub stage: StageRef,
    pub origins: Vec<(String, Origin)>,
}

#[derive(Default)]
pub(crate) struct ShaderCache {
    compiled: FxHashMap<Shader, Arc<Compiled>>,
    fused: FxHashMap<Vec<FusedStage>, Arc<Fused>>,
    #[cfg(feature = "hot-reload")]
    pub(super) watcher: Option<super::watch::Watcher>,
}

impl ShaderCache {
    fn text<'a>(&'a self, part: &'a Part) -> &'a str {
        #[cfg(feature = "hot-reload")]
        if let Some(text) = self.watcher.as_ref().and_then(|watcher| watcher.text(part)) {
            return text.trim_start_matches('\u{feff}');
        }
        part.text.trim_start_matches('\u{feff}')
    }

    /// Names the file and line of an offset in the joined text. An error with no place goes to the last file.
    fn locate(&self, shader: &Shader, pass: &str, error: ShaderError) -> Error {
        let mut rest = error.offset;
        let mut place = ("", 1);
        for part in shader.parts.iter() {
            let text = self.text(part).as_bytes();
            place = (&part.label, 1);
            if let Some(before) = rest.and_then(|offset| text.get(..offset)) {
                place.1 += before.iter().filter(|&&byte| byte == b'\n').count();
                break;
            }
            rest = rest.map(|offset| offset - text.len() - 1);
        }
        let is_file_name = |text: &str| text.ends_with(".wgsl") && !text.contains(char::is_whitespace);
        let cause = match shader.parts.iter().map(|part| self.text(part)).find(|text| is_file_name(text)) {
            Some(file) => format!("`Shader::new` takes WGSL, not a file name: write `wgsl!({file:?})`"),
            None => error.message,
        };
        Error::Shader { pass: pass.into(), file: place.0.into(), line: place.1, cause }
    }

    pub fn compile(&mut self, shader: &Shader, pass: &str) -> Result<Arc<Compiled>, Error> {
        if let Some(compiled) = self.compiled.get(shader) {
            return Ok(compiled.clone());
        }
        #[cfg(feature = "hot-reload")]
        if let Some(watcher) = &mut self.watcher {
            watcher.watch(shader);
        }
        let source = shader.parts.iter().map(|part| self.text(part)).collect::<Vec<_>>().join("\n");
        let constants: Vec<_> = shader.constants.iter().map(|(name, bits)| (&**name, f64::from_bits(*bits))).collect();
        let module = Module::parse(&source, &constants).map_err(|error| self.locate(shader, pass, error))?;
        let label = shader.parts.last().map(|part| part.label.to_string()).unwrap_or_default();
        let compiled = Arc::new(Compiled { label, module, gpu: OnceLock::new() });
        self.compiled.insert(shader.clone(), compiled.clone());
        Ok(compiled)
    }

    pub fn stage(&mut self, shader: &Shader, stage: Stage, name: Option<&str>, pass: &str) -> Result<StageRef, Error> {
        StageRef::new(self.compile(shader, pass)?, stage, name).map_err(|error| self.locate(shader, pass, error))
    }

    pub fn fullscreen(&mut self, pass: &str) -> Result<StageRef, Error> {
        self.stage(&Shader::new("fullscreen", frameloom_shader::FULLSCREEN_WGSL), Stage::Vertex, None, pass)
    }

    pub fn fuse(&mut self, members: Vec<FusedStage>, label: &str) -> Result<Arc<Fused>, Error> {
        if let Some(fused) = self.fused.get(&members) {
            return Ok(fused.clone());
        }
        let stages: Vec<_> = (members.iter())
            .map(|FusedStage { stage, inputs, format }| FuseStage {
                module: &stage.compiled.module,
                entry: stage.entry(),
                inputs: inputs.iter().map(|(name, producer)| (&**name, *producer)).collect(),
                format: *format,
            })
            .collect();
        let refused =
            |error: ShaderError| Error::misuse(label, format!("fusing failed, so switch `fuse` off: {error}"));
        let frameloom_shader::Fused { module, origins } = frameloom_shader::fuse(&stages).map_err(refused)?;
        let compiled = Arc::new(Compiled { label: label.into(), module, gpu: OnceLock::new() });
        let fused =
            Arc::new(Fused { stage: StageRef::new(compiled, Stage::Fragment, None).map_err(refused)?, origins });
        self.fused.insert(members, fused.clone());
        Ok(fused)
    }

    /// Forgets what no pass and no cached pipeline uses, once there is much of it.
    pub fn trim(&mut self) {
        const SPARE: usize = 128;
        let unused = |compiled: &Arc<Compiled>| Arc::strong_count(compiled) == 1;
        if self.fused.values().filter(|fused| unused(&fused.stage.compiled)).count() > SPARE {
            self.fused.retain(|_, fused| !unused(&fused.stage.compiled));
        }
        if self.compiled.values().filter(|compiled| unused(compiled)).count() > SPARE {
            self.compiled.retain(|_, compiled| !unused(compiled));
        }
    }

    /// Forgets every compilation, because its wgpu module belongs to an old device.
    pub fn clear(&mut self) {
        self.compiled.clear();
        self.fused.clear();
    }

    #[cfg(feature = "hot-reload")]
    pub(super) fn compiled_mut(&mut self) -> &mut FxHashMap<Shader, Arc<Compiled>> {
        &mut self.compiled
    }
}
