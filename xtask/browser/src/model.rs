//! A tetrahedron in two files.

use crate::chromium::Chromium;
use anyhow::Result;
use serde_json::json;
use std::path::Path;

/// Writes `model.gltf` and its buffer to the folder, drops both on the page, and waits until the viewer has them.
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
    // winit puts the window's title in the canvas's `alt`.
    let script = format!(
        "const pause = () => new Promise((go) => setTimeout(go, 50));
        while (!window.viewer) await pause();
        const dataTransfer = new DataTransfer(), canvas = document.querySelector('canvas');
        for (const [name, bytes] of {}) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        canvas.dispatchEvent(new DragEvent('drop', {{ dataTransfer, bubbles: true }}));
        while (!canvas.getAttribute('alt')?.includes('model.gltf')) await pause();",
        json!(files)
    );
    browser.run(&script).map(drop)
}
