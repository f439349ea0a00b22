//! Builds glTF files.

use base64::Engine;
use frameloom_viewer::model::{self, Model};
use image::ImageFormat;
use serde_json::{Value, json};
use std::path::PathBuf;

pub const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];

pub const PLAIN: &[u8] = include_bytes!("../models/plain.glb");
/// [`PLAIN`] as people ship it.
pub const PACKED: [(&str, &[u8]); 3] = [
    ("Draco and WebP", include_bytes!("../models/draco-webp.glb")),
    ("meshopt and ETC1S", include_bytes!("../models/meshopt-etc1s.glb")),
    ("meshopt and UASTC", include_bytes!("../models/meshopt-uastc.glb")),
];

#[derive(Clone)]
pub struct GltfFile {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl GltfFile {
    /// One node that shows [`SQUARE`] (accessor 0) as two triangles (accessor 1) without normals.
    pub fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut file = Self { json, bin: Vec::new() };
        file.accessor(&SQUARE, "VEC3", 5126);
        file.accessor(&[0_u16, 1, 2, 1, 3, 2], "SCALAR", 5123);
        file
    }

    pub fn from_glb(bytes: &[u8]) -> Self {
        let glb = gltf::Glb::from_slice(bytes).unwrap();
        Self { json: serde_json::from_slice(&glb.json).unwrap(), bin: glb.bin.unwrap().into_owned() }
    }

    /// The square, with this image as its base colour.
    pub fn textured(image: &[u8]) -> Self {
        let mut file = Self::square();
        file.json["images"] = json!([{"bufferView": file.view(image)}]);
        file.json["textures"] = json!([{"source": 0}]);
        file.json["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
        file.primitive()["material"] = json!(0);
        file.attribute("TEXCOORD_0", &SQUARE.map(|[x, y, _]| [x, 1.0 - y]), "VEC2", 5126);
        file
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn view<T: bytemuck::Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": size_of_val(data)});
        self.bin.extend(bytemuck::cast_slice(data));
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.bin.len()}]);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod>(&mut self, data: &[T], kind: &str, component: u32) -> usize {
        let view = self.view(data);
        self.push(
            "accessors",
            json!({"bufferView": view, "count": data.len(), "type": kind, "componentType": component}),
        )
    }

    pub fn attribute<T: bytemuck::Pod>(&mut self, name: &str, data: &[T], kind: &str, component: u32) -> usize {
        let accessor = self.accessor(data, kind, component);
        self.primitive()["attributes"][name] = json!(accessor);
        accessor
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn with_buffer_uri(&self, uri: &str) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = json!(uri);
        json.to_string().into_bytes()
    }

    pub fn embedded(&self) -> Vec<u8> {
        let data = base64::engine::general_purpose::STANDARD.encode(&self.bin);
        self.with_buffer_uri(&format!("data:application/octet-stream;base64,{data}"))
    }

    pub fn glb(&self) -> Vec<u8> {
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let json = self.json.to_string().into_bytes().into();
        gltf::Glb { header, json, bin: Some(self.bin.as_slice().into()) }.to_vec().unwrap()
    }

    pub fn load(&self) -> Model {
        load(&self.glb()).unwrap()
    }
}

/// Loads a file that names no other.
pub fn load(bytes: &[u8]) -> Result<Model, String> {
    model::load(bytes, &|path| anyhow::bail!("the resolver was asked for {path:?}"), &|_| {})
        .map_err(|error| format!("{error:#}"))
}

pub fn encode([width, height]: [u32; 2], color: [u8; 3], format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(width, height, color.into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// An empty folder for one test.
pub fn scratch(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    std::fs::create_dir_all(&folder).unwrap();
    folder
}
