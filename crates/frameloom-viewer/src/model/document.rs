//! From the file's bytes to its parsed JSON, refusing versions and extensions that we cannot show.

use super::{draco, instancing, limits, material, meshopt, one_line};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use std::borrow::Cow;

const EXTENSIONS: [&str; 11] = [
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    draco::EXTENSION,
    instancing::EXTENSION,
    material::IMAGE_EXTENSIONS[0],
    material::IMAGE_EXTENSIONS[1],
    meshopt::EXTENSIONS[0],
    meshopt::EXTENSIONS[1],
];

pub struct Document<'a> {
    pub root: gltf::json::Root,
    /// A `.glb`'s binary chunk.
    pub blob: Option<Cow<'a, [u8]>>,
    pub is_animated: bool,
}

pub fn parse(bytes: &[u8]) -> Result<Document<'_>> {
    limits::check(bytes.len() as u64, limits::FILE_BYTES, "bytes")?;
    let (text, blob) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes.into(), None) };
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let mut json: Value = serde_json::from_slice(text).map_err(|error| match error.is_eof() {
        true => anyhow!("the file is truncated: {error}"),
        false => anyhow!("the file is neither binary glTF nor UTF-8 JSON: {error}"),
    })?;
    check_requirements(&json)?;

    // Animations are not played, so they need not parse.
    let animations = json.as_object_mut().and_then(|root| root.remove("animations"));
    let is_animated = animations.is_some_and(|list| list.get(0).is_some());
    // glTF allows two things that the gltf crate does not: a scene without nodes, and 3.0 for an integer.
    let scenes = json.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
    for scene in scenes.filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    restore_integers(&mut json);
    let root = serde_path_to_error::deserialize(json).map_err(|error| anyhow!(one_line(error)))?;
    Ok(Document { root, blob, is_animated })
}

/// Those of `names` that we do not implement, as a quoted list.
pub fn unsupported<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names: Vec<_> = names.filter(|name| !EXTENSIONS.contains(name)).map(|name| format!("{name:?}")).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

type Chunk<'a> = Cow<'a, [u8]>;

fn split_glb(bytes: &[u8]) -> Result<(Chunk<'_>, Option<Chunk<'_>>)> {
    let header = bytes.get(..12).context("the file is truncated inside its header")?;
    let [_, version, length] = bytemuck::pod_read_unaligned::<[u32; 3]>(header).map(u32::from_le);
    ensure!(version == 2, "binary glTF version {version} is not supported: export it as glTF 2.0");
    ensure!(length >= 20, "its header gives an impossible length of {length} bytes");
    let Some(whole) = bytes.get(..length as usize) else {
        bail!("the file is truncated: it has {} of {length} bytes", bytes.len());
    };
    let glb = gltf::Glb::from_slice(whole)?;
    Ok((glb.json, glb.bin))
}

fn check_requirements(json: &Value) -> Result<()> {
    let version = json["asset"]["version"].as_str().context("it is not glTF: it has no asset.version")?;
    ensure!(version.split('.').next() == Some("2"), "glTF version {version:?} is not supported: export it as 2.0");
    if let Some(least) = json["asset"]["minVersion"].as_str() {
        ensure!(least == "2.0", "it needs glTF version {least:?}, and only 2.0 is supported");
    }
    let required = json["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match unsupported(required) {
        Some(names) if names == r#""EXT_texture_avif""# => bail!(
            "it requires the unsupported extension {names}: convert it with \
            `npx @gltf-transform/cli png --formats '*' in.glb out.glb`"
        ),
        Some(names) => bail!("it requires the unsupported extension {names}: export it without"),
        None => Ok(()),
    }
}

/// The recursion is bounded by serde_json's limit on nesting.
fn restore_integers(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(fields) => fields.values_mut().for_each(restore_integers),
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|&value| f64::from(value as u32) == value) {
                *number = (whole as u32).into();
            }
        }
        _ => {}
    }
}
