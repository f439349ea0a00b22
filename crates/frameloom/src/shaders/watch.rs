//! Hot reload: watches the files behind `wgsl!` and its like, and can take an edit back.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use notify::Watcher as _;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Part, Shader, ShaderCache, stage::Compiled};
use crate::Error;

pub(super) struct Watcher {
    notify: Mutex<notify::RecommendedWatcher>,
    touched: Arc<Mutex<FxHashSet<PathBuf>>>,
    paths: FxHashMap<Part, PathBuf>,
    /// The text in use for each watched file.
    texts: FxHashMap<PathBuf, String>,
    /// Files whose edit was refused. They are tried again with the next edit, which may be their other half.
    refused: FxHashSet<PathBuf>,
    /// What the edits on trial replaced.
    trial: Option<Trial>,
}

struct Trial {
    texts: Vec<(PathBuf, String)>,
    compiled: Vec<(Shader, Arc<Compiled>)>,
}

impl Watcher {
    pub fn text(&self, part: &Part) -> Option<&str> {
        self.texts.get(self.paths.get(part)?).map(String::as_str)
    }

    pub fn watch(&mut self, shader: &Shader) {
        for part in shader.parts.iter() {
            let Some((manifest, file)) = part.included_from.filter(|_| !self.paths.contains_key(part)) else {
                continue;
            };
            // `file!()` is relative to the workspace, which is the manifest's folder or one above it.
            let beside = |root: &Path| root.join(file).with_file_name("").join(&*part.label).canonicalize().ok();
            let Some(path) = Path::new(manifest).ancestors().find_map(beside) else { continue };
            // Editors replace a file when they save it, so the watch is on its folder.
            let notify = self.notify.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner());
            if let Err(error) = notify.watch(&path.with_file_name(""), notify::RecursiveMode::NonRecursive) {
                log::warn!("cannot watch {}: {error}", path.display());
            }
            self.texts.entry(path.clone()).or_insert_with(|| part.text.to_string());
            self.paths.insert(part.clone(), path);
        }
    }

    fn includes(&self, shader: &Shader, edits: &[(PathBuf, String)]) -> bool {
        shader.parts.iter().filter_map(|part| self.paths.get(part)).any(|path| edits.iter().any(|edit| edit.0 == *path))
    }
}

impl ShaderCache {
    pub fn start_watching(&mut self) -> Result<(), Error> {
        let touched = Arc::<Mutex<FxHashSet<PathBuf>>>::default();
        let inbox = touched.clone();
        let notify = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if let (Ok(event), Ok(mut inbox)) = (event, inbox.lock())
                && (event.kind.is_modify() || event.kind.is_create())
            {
                inbox.extend(event.paths);
            }
        });
        let notify = Mutex::new(notify.map_err(|error| Error::Setup(format!("cannot watch shaders: {error}")))?);
        let (paths, texts, refused) = Default::default();
        let mut watcher = Watcher { notify, touched, paths, texts, refused, trial: None };
        self.compiled.keys().for_each(|shader| watcher.watch(shader));
        self.watcher.get_or_insert(watcher);
        Ok(())
    }

    /// Puts edited files on trial, and says whether there were any.
    pub fn take_edits(&mut self) -> bool {
        let Some(mut watcher) = self.watcher.take_if(|watcher| watcher.trial.is_none()) else { return false };
        let mut touched = watcher.touched.lock().map(|mut touched| std::mem::take(&mut *touched)).unwrap_or_default();
        touched.retain(|path| watcher.texts.contains_key(path));
        if !touched.is_empty() {
            touched.extend(watcher.refused.drain());
        }
        let mut texts = Vec::new();
        for path in touched {
            // An editor that saves in place leaves the file empty for a moment, and touches it again.
            if let (Ok(text), Some(used)) = (std::fs::read_to_string(&path), watcher.texts.get_mut(&path))
                && !text.is_empty()
                && text != *used
            {
                texts.push((path, std::mem::replace(used, text)));
            }
        }
        let edited = !texts.is_empty();
        if edited {
            let compiled = self.compiled.extract_if(|shader, _| watcher.includes(shader, &texts)).collect();
            watcher.trial = Some(Trial { texts, compiled });
        }
        self.watcher = Some(watcher);
        edited
    }

    /// Compiles the shaders in use that the edits on trial touch.
    pub fn compile_edited(&mut self) -> impl Iterator<Item = Result<(), Error>> {
        let replaced = self.watcher.iter().flat_map(|watcher| &watcher.trial).flat_map(|trial| &trial.compiled);
        let used = replaced.filter(|(_, compiled)| Arc::strong_count(compiled) > 1);
        let used: Vec<_> = used.map(|(shader, _)| shader.clone()).collect();
        used.into_iter().map(|shader| self.compile(&shader, "a disabled pass").map(drop))
    }

    /// Keeps the edits on trial, unless they break a shader that only a disabled pass uses.
    pub fn accept_edits(&mut self) -> Result<(), Error> {
        self.compile_edited().collect::<Result<(), _>>()?;
        self.watcher.iter_mut().for_each(|watcher| watcher.trial = None);
        Ok(())
    }

    /// Like [`refuse_edits`](Self::refuse_edits), but the next [`take_edits`](Self::take_edits) finds them again.
    pub fn postpone_edits(&mut self) -> bool {
        if let Some(Watcher { trial: Some(trial), touched, .. }) = &self.watcher
            && let Ok(mut touched) = touched.lock()
        {
            touched.extend(trial.texts.iter().map(|(path, _)| path.clone()));
        }
        self.refuse_edits()
    }

    /// Returns to the last good shaders, and says whether any edits were on trial.
    pub fn refuse_edits(&mut self) -> bool {
        let Some(mut watcher) = self.watcher.take_if(|watcher| watcher.trial.is_some()) else { return false };
        if let Some(Trial { texts, compiled }) = watcher.trial.take() {
            self.compiled.retain(|shader, _| !watcher.includes(shader, &texts));
            self.compiled.extend(compiled);
            watcher.refused.extend(texts.iter().map(|(path, _)| path.clone()));
            watcher.texts.extend(texts);
        }
        self.watcher = Some(watcher);
        true
    }
}
