//! A compiled shader, and its entry points.

use std::{
    borrow::Cow,
    hash::{Hash, Hasher},
    sync::{Arc, OnceLock},
};

use frameloom_shader::{Code, Entry, Module, ShaderError, Stage};

use crate::Error;

#[derive(Debug)]
pub(crate) struct Compiled {
    pub label: String,
    pub module: Module,
    /// A hash of what it was compiled from, or 0 if it is fused.
    pub(super) fingerprint: u64,
    gpu: OnceLock<wgpu::ShaderModule>,
}

impl Compiled {
    pub(super) fn new(label: impl Into<String>, module: Module, fingerprint: u64) -> Arc<Self> {
        Arc::new(Self { label: label.into(), module, fingerprint, gpu: OnceLock::new() })
    }
}

/// An entry point. Two are equal when they come from the same compilation and were reflected for the same inputs.
#[derive(Clone, Debug)]
pub(crate) struct StageRef {
    pub compiled: Arc<Compiled>,
    pub(super) entry: Arc<Entry>,
}

impl StageRef {
    pub(super) fn new(compiled: Arc<Compiled>, stage: Stage, name: Option<&str>) -> Result<Self, ShaderError> {
        Ok(Self { entry: compiled.module.entry(stage, name)?, compiled })
    }

    #[inline]
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    pub fn is_fused(&self) -> bool {
        self.compiled.fingerprint == 0
    }

    /// Call it where wgpu's errors are caught. A refused module is not kept, so each user gets the real cause.
    pub fn gpu(&self, device: &wgpu::Device) -> Result<&wgpu::ShaderModule, Error> {
        let Compiled { label, module, gpu, .. } = &*self.compiled;
        if let Some(module) = gpu.get() {
            return Ok(module);
        }
        let source = match module.code(device.adapter_info().backend) {
            Ok(Code::Wgsl(text)) => wgpu::ShaderSource::Wgsl(text.into()),
            Ok(Code::Ir(ir)) => wgpu::ShaderSource::Naga(Cow::Owned(*ir)),
            Err(error) => return Err(Error::Gpu { pass: None, cause: format!("{label}: {error}") }),
        };
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source };
        let created = crate::device::catch(device, || device.create_shader_module(descriptor))?;
        Ok(gpu.get_or_init(|| created))
    }
}

impl PartialEq for StageRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entry, &other.entry)
    }
}

impl Eq for StageRef {}

impl Hash for StageRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.entry).hash(state);
    }
}
