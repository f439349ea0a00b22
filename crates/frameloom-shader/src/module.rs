//! A parsed shader.

use std::{
    fmt,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use naga::valid::ModuleInfo;
use wgpu_types::{Backend, Features};

use crate::error::{ShaderError, listed};
use crate::source::Source;
use crate::{Cover, Entry, File, Stage, constants, features, ir, reflect};

/// What a shader is compiled with.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Values for `override` constants, by name or id. The others take their defaults. An unknown name is an error.
    pub constants: &'a [(&'a str, f64)],
    /// GLSL's macros, or WESL's flags.
    pub defines: &'a [(&'a str, &'a str)],
    /// Those of the device. All, by default.
    pub features: Features,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { constants: &[], defines: &[], features: Features::all() }
    }
}

/// A shader in the form to give wgpu.
pub enum Code<'a> {
    /// Text.
    Wgsl(&'a str),
    /// naga's IR.
    Ir(Box<naga::Module>),
}

/// A valid shader, with its `override` constants settled.
pub struct Module {
    pub(crate) ir: naga::Module,
    pub(crate) info: ModuleInfo,
    pub(crate) source: Source,
    /// Whether fusion made it, whose caller has proved each stage.
    pub(crate) is_fused: bool,
    /// The user's WGSL with the values of constants written in, or else what the IR is written as once that is asked.
    wgsl: OnceLock<Result<String, ShaderError>>,
    from_wgsl: bool,
    declared: Vec<String>,
    /// Entry points that `ir` lacks, because their overrides have no fit value.
    unsettled: Vec<constants::Unsettled>,
    /// Each entry point that was asked for, with the vertex stage if one was given.
    entries: Mutex<Vec<(usize, Feed, Arc<Entry>)>>,
}

/// The vertex stage that a fragment shader is reflected for.
#[derive(Clone, PartialEq)]
pub(crate) enum Feed {
    /// [`Entry::fullscreen_wgsl`], if that suits it.
    Standard,
    Own(Option<Arc<Cover>>),
}

impl Module {
    /// Parses one WGSL text for a device with every feature.
    pub fn parse(text: &str, constants: &[(&str, f64)]) -> Result<Self, ShaderError> {
        Self::from_wgsl(&[File { name: "", text }], &Options { constants, ..Options::default() })
    }

    /// Parses and validates WGSL that is joined from these files.
    pub fn from_wgsl(files: &[File], options: &Options) -> Result<Self, ShaderError> {
        Self::from_wgsl_source(Source::wgsl(files), options)
    }

    pub(crate) fn from_wgsl_source(source: Source, options: &Options) -> Result<Self, ShaderError> {
        let parsed = features::check(options.features, |capabilities| {
            let parsing = naga::front::wgsl::Options { capabilities, ..naga::front::wgsl::Options::new() };
            let ir = naga::front::wgsl::Frontend::new_with_options(parsing).parse(&source.text);
            let ir = ir.map_err(|error| ShaderError::from_parse(&error))?;
            Ok((ir::validate_for(&ir, capabilities)?, ir))
        });
        let (info, ir) = parsed.map_err(|error| source.locate(error))?;
        let baked = constants::bake(&source.text, &ir, options.constants).map_err(|error| source.locate(error))?;
        Ok(Self { wgsl: Ok(baked).into(), from_wgsl: true, ..Self::new(ir, info, source, options.constants)? })
    }

    pub(crate) fn new(
        ir: naga::Module,
        info: ModuleInfo,
        source: Source,
        constants: &[(&str, f64)],
    ) -> Result<Self, ShaderError> {
        let globals = ir.global_variables.iter().map(|(_, global)| global);
        let bound = globals.filter(|global| global.binding.is_some() || global.space == naga::AddressSpace::Immediate);
        let declared = bound.filter_map(|global| global.name.clone()).collect();
        let (ir, info, unsettled) = constants::resolve(ir, info, constants).map_err(|error| source.locate(error))?;
        let (wgsl, entries) = Default::default();
        Ok(Self { ir, info, source, is_fused: false, wgsl, from_wgsl: false, declared, unsettled, entries })
    }

    /// A rewritten copy of this module. It declares the same names, and its spans still point into the same text.
    pub(crate) fn derived(&self, ir: naga::Module) -> Result<Self, ShaderError> {
        let info = ir::validate(&ir).map_err(|error| self.source.locate(error))?;
        Ok(Self { declared: self.declared.clone(), ..Self::new(ir, info, self.source.clone(), &[])? })
    }

    /// Changes the names that bindings go by, from the first of a pair to the second.
    #[cfg(feature = "wesl")]
    pub(crate) fn rename_bindings(&mut self, renames: &[(String, String)]) {
        let globals = self.ir.global_variables.iter_mut().filter_map(|(_, global)| global.name.as_mut());
        for name in globals.chain(&mut self.declared) {
            if let Some((_, new)) = renames.iter().find(|(old, _)| old == name) {
                name.clone_from(new);
            }
        }
    }

    /// The shader as WGSL, with the values of constants written in. Not all IR can be written so.
    pub fn wgsl(&self) -> Result<&str, ShaderError> {
        self.wgsl.get_or_init(|| ir::text::write(&self.ir, &self.info)).as_deref().map_err(Clone::clone)
    }

    /// What to give wgpu on a back end: the user's WGSL where possible, so that debuggers show it.
    pub fn code(&self, backend: Backend) -> Result<Code<'_>, ShaderError> {
        if backend == Backend::Vulkan
            && let Some(mended) = ir::signed::with_signed_loads(&self.ir, &self.info)
        {
            return Ok(Code::Ir(Box::new(mended)));
        }
        // wgpu would write WGSL for a browser itself, and lose the layouts of structs.
        if self.from_wgsl || backend == Backend::BrowserWebGpu {
            return self.wgsl().map(Code::Wgsl);
        }
        Ok(Code::Ir(Box::new(self.ir.clone())))
    }

    /// Reflects an entry point, once. `None` picks the only one of that stage.
    pub fn entry(&self, stage: Stage, name: Option<&str>) -> Result<Arc<Entry>, ShaderError> {
        Ok(self.reflect(self.entry_index(stage, name)?, stage, Feed::Standard))
    }

    /// Reflects a fragment entry point as it runs after a vertex stage with this [`cover`](Entry::cover).
    pub fn fragment_after(&self, name: &str, cover: Option<Arc<Cover>>) -> Result<Arc<Entry>, ShaderError> {
        let index = self.entry_index(Stage::Fragment, Some(name))?;
        Ok(self.reflect(index, Stage::Fragment, Feed::Own(cover)))
    }

    fn reflect(&self, index: usize, stage: Stage, feed: Feed) -> Arc<Entry> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., entry)) = entries.iter().find(|known| (known.0, &known.1) == (index, &feed)) {
            return entry.clone();
        }
        let entry = Arc::new(reflect::entry(self, index, stage, &feed));
        entries.push((index, feed, entry.clone()));
        entry
    }

    /// The names of the entry points of this stage.
    pub fn entry_names(&self, stage: Stage) -> impl Iterator<Item = &str> {
        let settled = self.ir.entry_points.iter().map(|entry| (entry.stage, &*entry.name));
        let all = settled.chain(self.unsettled.iter().map(|entry| (entry.stage, &*entry.name)));
        all.filter(move |entry| entry.0 == stage.to_naga()).map(|entry| entry.1)
    }

    /// Whether there is an entry point of this stage.
    pub fn has_stage(&self, stage: Stage) -> bool {
        self.entry_names(stage).next().is_some()
    }

    /// Whether a binding or immediate data of this name is declared, used or not.
    pub fn declares(&self, binding_name: &str) -> bool {
        self.declared.iter().any(|name| name == binding_name)
    }

    fn entry_index(&self, stage: Stage, name: Option<&str>) -> Result<usize, ShaderError> {
        let candidates = || listed(self.entry_names(stage));
        let mut matching = self.entry_names(stage).filter(|&entry| name.is_none_or(|name| entry == name));
        let found = match (matching.next(), matching.next(), name) {
            (Some(found), None, _) => Ok(found),
            (None, _, None) => Err(format!("the shader has no {stage} entry point")),
            (None, _, Some(name)) => {
                Err(format!("there is no {stage} entry point `{name}`; the shader has {}", candidates()))
            }
            (Some(_), Some(_), _) => {
                Err(format!("the shader has several {stage} entry points; name one of {}", candidates()))
            }
        };
        let wanted = (stage.to_naga(), found.map_err(ShaderError::new)?);
        self.ir.entry_points.iter().position(|entry| (entry.stage, &*entry.name) == wanted).ok_or_else(|| {
            let unsettled = self.unsettled.iter().find(|entry| (entry.stage, &*entry.name) == wanted);
            unsettled.map_or_else(|| ShaderError::new("the entry point is lost"), |entry| entry.error.clone())
        })
    }

    /// A copy of the IR with this entry point alone.
    pub(crate) fn isolate(&self, entry: &Entry) -> Result<naga::Module, ShaderError> {
        let index = self.entry_index(entry.stage, Some(&entry.name))?;
        let mut module = self.ir.clone();
        module.entry_points = vec![module.entry_points.swap_remove(index)];
        Ok(module)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> = self.ir.entry_points.iter().map(|entry| &entry.name).collect();
        f.debug_struct("Module").field("entries", &entries).field("bindings", &self.declared).finish_non_exhaustive()
    }
}
