//! Loads glTF 2.0 (`.gltf`, embedded or `.glb`) into a [`Scene`].
//!
//! The gltf crate parses the file. Its accessor readers and its validation both panic on bad data, so every index
//! and byte range is checked here as it is used.

mod accessor;
mod basis;
mod document;
mod draco;
mod files;
mod hierarchy;
mod images;
mod instancing;
pub(crate) mod limits;
mod material;
mod mesh;
mod meshopt;
mod objects;
mod placement;
mod skin;

use anyhow::{Context, Result, anyhow};
use frameloom_passes::scene::Scene;
use glam::Vec3;
use gltf::json::{Index, validation::Checked};
use rayon::prelude::*;
use serde_json::{Map, Value};
use std::path::Path;

/// A loaded model.
#[derive(Debug)]
pub struct Model {
    /// What to draw.
    pub scene: Scene,
    /// What the file has that is not shown, a line each.
    pub notes: Vec<String>,
    /// Where the scene's origin lies in the file's space. Zero until [`Options::arrange`](crate::Options::arrange).
    pub origin: Vec3,
}

/// Gives the contents of a file that the model names. The path is relative, decoded, has `/` between its parts, and
/// is never a URL.
pub type Resolver<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>> + Sync);

/// Told how much is done, from 0 to 1. It may be called from several threads.
pub type Progress<'a> = &'a (dyn Fn(f32) + Sync);

/// Loads the model at `path`, with the files beside it that it names. Print the error with `{:#}`: it is one line.
pub fn load_file(path: &Path, progress: Progress) -> Result<Model> {
    let folder = path.parent().unwrap_or(path);
    files::read(path)
        .and_then(|bytes| load(&bytes, &|name| files::read(&folder.join(name)), progress))
        .with_context(|| format!("cannot load {path:?}"))
}

/// Loads a model from the bytes of a `.gltf` or `.glb` file.
pub fn load(bytes: &[u8], resolver: Resolver, progress: Progress) -> Result<Model> {
    progress(0.0);
    let document = document::parse(bytes)?;
    let root = &document.root;
    let hierarchy = hierarchy::Hierarchy::new(root)?;
    let placement = placement::Placement::new(root, &hierarchy)?;
    let files = files::Files::open(&document, resolver)?;

    let mut scene = Scene::default();
    let used_images;
    (scene.materials, used_images) = material::convert_all(root)?;
    (scene.meshes, scene.instances) = placement.build(&files)?;
    objects::add_lights_and_cameras(root, &hierarchy, &mut scene)?;
    progress(0.1);
    scene.images = images::decode_all(root, &files, &used_images, &|done| progress(0.1 + 0.9 * done))?;
    progress(1.0);
    let notes = notes(&document, &scene);
    Ok(Model { scene, notes, origin: Vec3::ZERO })
}

fn notes(document: &document::Document, scene: &Scene) -> Vec<String> {
    let root = &document.root;
    let has_morphs = root.meshes.iter().flat_map(|mesh| &mesh.primitives).any(|primitive| primitive.targets.is_some());
    let moving =
        [("animation", document.is_animated), ("skins", !root.skins.is_empty()), ("morph targets", has_morphs)];
    let moving: Vec<_> = moving.iter().filter(|(_, present)| *present).map(|(name, _)| *name).collect();
    let ignored = document::unsupported(root.extensions_used.iter().map(String::as_str));
    let notes = [
        (!moving.is_empty()).then(|| format!("showing the rest pose of a model with {}", moving.join(" and "))),
        ignored.map(|names| format!("ignoring the optional extensions {names}")),
        scene.instances.is_empty().then(|| "the model's scene has nothing to draw".to_owned()),
    ];
    notes.into_iter().flatten().collect()
}

/// The item that a glTF index refers to.
fn item<'a, T, Of>(list: &'a [T], index: Index<Of>, kind: &str) -> Result<&'a T> {
    list.get(index.value()).with_context(|| format!("{kind} {index} does not exist: the file has {}", list.len()))
}

/// The value of one of glTF's enumerations.
fn known<T: Copy>(value: &Checked<T>, field: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => anyhow::bail!("its {field} is not one that glTF 2.0 defines"),
    }
}

/// The first of these extensions that an object has, among those that the gltf crate leaves unparsed.
fn extension<T: serde::de::DeserializeOwned>(all: Option<&Map<String, Value>>, names: &[&str]) -> Result<Option<T>> {
    let Some((name, json)) = names.iter().find_map(|&name| Some((name, all?.get(name)?))) else { return Ok(None) };
    serde_path_to_error::deserialize(json).map(Some).map_err(|error| anyhow!("{name}: {}", one_line(error)))
}

/// A decoder's complaint about `what`.
fn damaged(what: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("{what} is damaged or truncated: {}", one_line(cause))
}

fn one_line(text: impl std::fmt::Display) -> String {
    text.to_string().trim().replace(char::is_control, " ")
}

/// Runs `work` on each item and its index. The error is that of the first item that fails, and not the fastest.
fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(usize, &'a T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let results: Vec<_> = items.par_iter().enumerate().with_max_len(1).map(|(index, item)| work(index, item)).collect();
    results.into_iter().collect()
}
