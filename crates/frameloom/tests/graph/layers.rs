//! The crate's own structure: each folder imports only those below it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

/// From the bottom. The files beside `lib.rs` lie below them all.
const LAYERS: [&str; 8] = ["device", "shaders", "resources", "nodes", "pass", "program", "exec", "graph"];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each Rust file below a folder, without its comments.
fn code_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(code_in(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines: Vec<_> = text.lines().map(|line| line.split("//").next().unwrap()).collect();
            files.push((path, lines.join("\n")));
        }
    }
    files
}

/// The paths that follow each `crate::`, with groups spread out: `crate::{a::{B, C}, D}` gives `a::B`, `a::C` and `D`.
fn paths_from_root(code: &str) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    for (start, prefix) in code.match_indices("crate::") {
        let (mut groups, mut path) = (Vec::new(), Vec::<String>::new());
        let rest = code[start + prefix.len()..].split_inclusive(|it: char| !(it.is_alphanumeric() || it == '_'));
        for piece in rest {
            let (word, mark) = piece.split_at(piece.len() - piece.chars().next_back().map_or(0, char::len_utf8));
            path.extend(Some(word.to_owned()).filter(|word| !word.is_empty()));
            match mark {
                ":" => continue,
                "{" => groups.push(path.len()),
                "," | "}" if !groups.is_empty() => {
                    paths.push(path.clone());
                    path.truncate(groups[groups.len() - 1]);
                    groups.truncate(groups.len() - usize::from(mark == "}"));
                }
                _ if groups.is_empty() => paths.push(path.clone()),
                _ => {}
            }
            if groups.is_empty() {
                break;
            }
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

/// The layer of each folder, and of each name that `lib.rs` takes from one.
fn layers_by_name() -> HashMap<String, usize> {
    let mut layers: HashMap<_, _> = LAYERS.into_iter().map(String::from).zip(0..).collect();
    let root = std::fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    for path in paths_from_root(&root.replace("self::", "crate::")) {
        if let Some(&layer) = layers.get(&path[0]) {
            layers.insert(path[path.len() - 1].clone(), layer);
        }
    }
    layers
}

fn imports_from_above(code: &str, own: Option<usize>, layers: &HashMap<String, usize>) -> Vec<String> {
    let is_above = |path: &Vec<String>| layers.get(&path[0]).is_some_and(|&layer| Some(layer) > own);
    paths_from_root(code).into_iter().filter(is_above).map(|path| path.join("::")).collect()
}

#[test]
fn a_folder_imports_only_those_below_it() {
    let (source, layers) = (source_folder(), layers_by_name());
    let mut faults = Vec::new();
    for (file, code) in code_in(&source).into_iter().filter(|(file, _)| !file.ends_with("lib.rs")) {
        let path: Vec<_> = file.strip_prefix(&source).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        let own = (path.len() > 1).then(|| LAYERS.iter().position(|layer| *layer == path[0]).expect("a new folder"));
        // Enough `super`s reach the root too.
        let depth = path.len() - usize::from(file.ends_with("mod.rs"));
        let code = code.replace(&"super::".repeat(depth), "crate::");
        faults.extend(imports_from_above(&code, own, &layers).into_iter().map(|import| (path.join("/"), import)));
    }
    assert_eq!(faults, []);
}

#[test]
fn the_check_sees_imports_by_folder_and_by_public_name() {
    let code = "use crate::{Error, Graph, device::{Gpu, catch}, exec::{Bound, Pool}}; crate::Recorder::new()";
    let found = imports_from_above(code, Some(2), &layers_by_name());
    assert_eq!(found[..1], ["Graph"]);
    assert!(["exec::Bound", "exec::Pool", "Recorder::new"].iter().all(|import| found.contains(&import.to_string())));
    assert!(found.iter().all(|import| !import.starts_with("device") && import != "Error"));
}

#[test]
fn vulkan_is_named_only_in_its_folder_and_where_the_executor_is_chosen() {
    let source = source_folder();
    let may_name_it = |file: &Path| {
        file.starts_with(source.join("exec/vulkan"))
            || ["graph/executor.rs", "exec/mod.rs"].iter().any(|it| file.ends_with(it))
    };
    let names_it =
        |code: &str| ["(vulkan)", "\"vulkan\"", "vulkan::", "ash::vk", "use ash"].iter().any(|it| code.contains(it));
    let (inside, outside): (Vec<_>, Vec<_>) = code_in(&source)
        .into_iter()
        .filter(|(_, code)| names_it(code))
        .map(|(file, _)| file)
        .partition(|it| may_name_it(it));
    assert!(!inside.is_empty());
    assert_eq!(outside, [] as [PathBuf; 0]);
}
