//! A shader with the text that its files have now: all that parsing needs, so that any thread can do it.

use std::{hash::BuildHasher, sync::Arc};

use frameloom_shader::{File, Module, Options, ShaderError, Stage};
use rustc_hash::FxBuildHasher;

use super::{Language, Shader, stage::Compiled};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub shader: Shader,
    /// Beside the shader's parts: the text of a watched file.
    pub reloaded: Vec<Option<String>>,
    pub features: wgpu::Features,
}

impl Source {
    pub fn compile(&self) -> Result<Arc<Compiled>, ShaderError> {
        let parts = self.shader.parts.iter().zip(&self.reloaded);
        let files: Vec<_> =
            parts.map(|(part, text)| File { name: &part.label, text: text.as_deref().unwrap_or(&part.text) }).collect();
        let texts: Vec<_> = files.iter().map(|file| file.text).collect();
        let fingerprint = FxBuildHasher.hash_one((&self.shader, texts));
        Ok(Compiled::new(self.shader.label(), self.parse(files)?, fingerprint))
    }

    /// Also reflects every entry point, which a frame would otherwise do for those that it uses.
    pub fn compile_and_reflect(&self) -> Result<Arc<Compiled>, ShaderError> {
        let compiled = self.compile()?;
        for stage in [Stage::Vertex, Stage::Fragment, Stage::Compute] {
            compiled.module.entry_names(stage).for_each(|name| _ = compiled.module.entry(stage, Some(name)));
        }
        Ok(compiled)
    }

    fn parse(&self, files: Vec<File>) -> Result<Module, ShaderError> {
        let shader = &self.shader;
        let constants: Vec<_> = shader.constants.iter().map(|(name, bits)| (&**name, f64::from_bits(*bits))).collect();
        let defines: Vec<_> = shader.defines.iter().map(|(name, value)| (&**name, &**value)).collect();
        let options = Options { constants: &constants, defines: &defines, features: self.features };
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
}
