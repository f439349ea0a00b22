//! A parsed shader.

use std::{fmt, sync::OnceLock};

use crate::error::{ShaderError, listed, one_line};
use crate::{Entry, constants, ir, reflect};

/// The pipeline stage of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// `@vertex`
    Vertex,
    /// `@fragment`
    Fragment,
    /// `@compute`
    Compute,
    /// `@task`
    Task,
    /// `@mesh`
    Mesh,
}

impl Stage {
    /// Its flag in a binding's visibility.
    pub fn to_wgpu(self) -> wgpu_types::ShaderStages {
        wgpu_naga_bridge::map_naga_stage(self.to_naga())
    }

    pub(crate) fn to_naga(self) -> naga::ShaderStage {
        match self {
            Self::Vertex => naga::ShaderStage::Vertex,
            Self::Fragment => naga::ShaderStage::Fragment,
            Self::Compute => naga::ShaderStage::Compute,
            Self::Task => naga::ShaderStage::Task,
            Self::Mesh => naga::ShaderStage::Mesh,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertex => "@vertex",
            Self::Fragment => "@fragment",
            Self::Compute => "@compute",
            Self::Task => "@task",
            Self::Mesh => "@mesh",
        })
    }
}

/// Valid WGSL, with its `override` constants settled.
pub struct Module {
    /// What the spans of `ir` point into.
    source: String,
    /// The length of the byte order mark that preceded `source`.
    skipped: usize,
    baked: Option<String>,
    declared: Vec<String>,
    pub(crate) ir: naga::Module,
    pub(crate) info: naga::valid::ModuleInfo,
    entries: Vec<OnceLock<Result<Entry, ShaderError>>>,
}

impl Module {
    /// Parses and validates WGSL with every capability allowed: wgpu checks the device's later.
    ///
    /// `constants` gives values to `override` constants by name, and the others take their defaults. An unknown name
    /// is an error, and so is a used constant with neither. A byte order mark and CRLF line ends are fine.
    pub fn parse(source: &str, constants: &[(&str, f64)]) -> Result<Self, ShaderError> {
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let skipped = source.len() - text.len();
        Self::parse_text(text, skipped, constants).map_err(|error| shifted(error, skipped))
    }

    fn parse_text(source: &str, skipped: usize, constants: &[(&str, f64)]) -> Result<Self, ShaderError> {
        let ir = naga::front::wgsl::parse_str(source).map_err(|error| ShaderError::from_parse(&error))?;
        let info = ir::validate(&ir)?;
        let globals = ir.global_variables.iter().map(|(_, global)| global);
        let bound = globals.filter(|global| global.binding.is_some() || global.space == naga::AddressSpace::Immediate);
        let declared = bound.filter_map(|global| global.name.clone()).collect();
        let baked = if constants.is_empty() { None } else { Some(constants::bake(source, &ir, constants)?) };
        let (ir, info) = constants::resolve(ir, info, constants)?;
        let entries = ir.entry_points.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { source: source.to_owned(), skipped, baked, declared, ir, info, entries })
    }

    /// What to give wgpu: the source, with the values of constants written in. No name changes.
    pub fn wgsl(&self) -> &str {
        self.baked.as_deref().unwrap_or(&self.source)
    }

    /// Reflects an entry point, once. `None` picks the only one of that stage.
    pub fn entry(&self, stage: Stage, name: Option<&str>) -> Result<&Entry, ShaderError> {
        let index = self.entry_index(stage, name)?;
        let reflect = || reflect::entry(self, index, stage).map_err(|error| shifted(error, self.skipped));
        self.entries[index].get_or_init(reflect).as_ref().map_err(Clone::clone)
    }

    /// Whether there is an entry point of this stage.
    pub fn has_stage(&self, stage: Stage) -> bool {
        self.ir.entry_points.iter().any(|entry| entry.stage == stage.to_naga())
    }

    /// Whether a binding or immediate data of this name is declared, used or not.
    pub fn declares(&self, binding_name: &str) -> bool {
        self.declared.iter().any(|name| name == binding_name)
    }

    fn entry_index(&self, stage: Stage, name: Option<&str>) -> Result<usize, ShaderError> {
        let of_stage = || self.ir.entry_points.iter().enumerate().filter(|(_, entry)| entry.stage == stage.to_naga());
        let candidates = || listed(of_stage().map(|(_, entry)| entry.name.as_str()));
        let mut matching = of_stage().filter(|(_, entry)| name.is_none_or(|name| entry.name == name));
        Err(ShaderError::new(match (matching.next(), matching.next(), name) {
            (Some((index, _)), None, _) => return Ok(index),
            (None, _, None) => format!("the shader has no {stage} entry point"),
            (None, _, Some(name)) => {
                format!("there is no {stage} entry point `{name}`; the shader has {}", candidates())
            }
            (Some(_), Some(_), _) => {
                format!("the shader has several {stage} entry points; name one of {}", candidates())
            }
        }))
    }

    /// A copy of the IR with this entry point alone.
    pub(crate) fn isolate(&self, entry: &Entry) -> Result<naga::Module, ShaderError> {
        let index = self.entry_index(entry.stage, Some(&entry.name))?;
        let mut module = self.ir.clone();
        module.entry_points = vec![module.entry_points.swap_remove(index)];
        Ok(module)
    }

    /// The call at `span`, on one short line. A line number would mislead where the source joins several files.
    pub(crate) fn quote(&self, span: naga::Span) -> String {
        const MOST_CHARS: usize = 60;
        // naga's span of a call ends before its arguments.
        let rest = span.to_range().and_then(|range| self.source.get(range.start..)).unwrap_or_default();
        let mut depth = 0;
        let closes = |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ')' && depth == 0
        };
        let code = one_line(rest.split_inclusive(closes).next().unwrap_or_default());
        match code.char_indices().nth(MOST_CHARS) {
            Some((end, _)) => format!("{}...", &code[..end]),
            None => code,
        }
    }
}

fn shifted(error: ShaderError, bytes: usize) -> ShaderError {
    ShaderError { offset: error.offset.map(|offset| offset + bytes), ..error }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> = self.ir.entry_points.iter().map(|entry| &entry.name).collect();
        f.debug_struct("Module").field("entries", &entries).field("bindings", &self.declared).finish_non_exhaustive()
    }
}
