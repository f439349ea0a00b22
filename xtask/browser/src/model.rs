//! Models to drop on the page.

use crate::chromium::Chromium;
use anyhow::{Context, Result};
use serde_json::json;
use std::path::Path;

/// The viewer's test models that must look like `plain.glb`.
pub const PACKED: [&str; 3] = ["draco-webp.glb", "meshopt-etc1s.glb", "meshopt-uastc.glb"];

/// One of the viewer's test models.
pub fn read(name: &str) -> Result<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/frameloom-viewer/tests/models");
    std::fs::read(folder.join(name)).with_context(|| format!("cannot read the test model {name}"))
}

/// Writes a tetrahedron to the folder as `model.gltf` and its buffer, and drops both on the page.
pub fn drop_on(browser: &Chromium, folder: &Path) -> Result<()> {
    let corners: [[f32; 3]; 4] = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let positions = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2].map(|corner| corners[corner]);
    let buffer: Vec<u8> = positions.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "model.bin", "byteLength": buffer.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": buffer.len() }],
        "accessors": [{
            "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": positions.len(),
            "min": [-1, -1, -1], "max": [1, 1, 1],
        }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [0.9, 0.3, 0.1, 1], "metallicFactor": 0 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "nodes": [{ "mesh": 0 }],
        "scenes": [{ "nodes": [0] }],
    });
    let files = [("model.bin", buffer), ("model.gltf", model.to_string().into_bytes())];
    files.iter().try_for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes))?;
    drop_files(browser, &files, "model.gltf")
}

/// Drops these files on the page, and waits until the viewer shows the one named `model`.
pub fn drop_files(browser: &Chromium, files: &[(&str, Vec<u8>)], model: &str) -> Result<()> {
    // winit puts the window's title in the canvas's `alt`.
    let script = format!(
        "const pause = () => new Promise((go) => setTimeout(go, 50));
        while (!window.viewer) await pause();
        const dataTransfer = new DataTransfer(), canvas = document.querySelector('canvas');
        for (const [name, bytes] of {}) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        canvas.dispatchEvent(new DragEvent('drop', {{ dataTransfer, bubbles: true }}));
        while (!canvas.getAttribute('alt')?.includes({})) await pause();",
        json!(files),
        json!(model)
    );
    browser.run(&script).map(drop)
}
