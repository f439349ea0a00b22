//! A compressed stream that is cut, damaged or too large gets one line, and no panic.

use crate::broken_models::{assert_any_value_is_safe, assert_refused, assert_sound_or_one_line};
use crate::gltf_file::{GltfFile, PACKED};
use serde_json::{Value, json};
use std::ops::Range;

const MESHOPT: &str = "/bufferViews/1/extensions/EXT_meshopt_compression";
const DRACO: &str = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression";
const INSTANCES: &str = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes";

fn files() -> [GltfFile; 3] {
    PACKED.map(|(_, bytes)| GltfFile::from_glb(bytes))
}

/// Where the JSON describes each stream, and its bytes. Every view of these files is one.
fn streams(file: &GltfFile) -> Vec<(String, Range<usize>)> {
    let stream = |(index, view): (usize, &Value)| {
        let extension = view["extensions"].as_object().and_then(|all| all.keys().next());
        let place =
            format!("/bufferViews/{index}") + &extension.map_or(String::new(), |name| format!("/extensions/{name}"));
        let [offset, length] = ["byteOffset", "byteLength"]
            .map(|field| file.json.pointer(&place).unwrap()[field].as_u64().unwrap_or(0) as usize);
        (place, offset..offset + length)
    };
    file.json["bufferViews"].as_array().unwrap().iter().enumerate().map(stream).collect()
}

#[test]
fn a_stream_cut_anywhere_is_refused() {
    for original in files() {
        for (place, bytes) in streams(&original) {
            // Twelve bytes tell an image's format.
            for length in 12..bytes.len() {
                let mut file = original.clone();
                file.json.pointer_mut(&place).unwrap()["byteLength"] = json!(length);
                assert_refused(&file.glb(), "truncated");
            }
        }
    }
}

#[test]
fn any_damaged_byte_gives_a_sound_scene_or_one_line() {
    for original in files() {
        for at in streams(&original).into_iter().flat_map(|(_, bytes)| bytes) {
            let mut file = original.clone();
            file.bin[at] ^= [0xff, 0x80, 0x01][at % 3];
            assert_sound_or_one_line(&file, &format!("byte {at}"));
        }
    }
}

#[test]
fn any_value_in_an_extension_gives_a_sound_scene_or_one_line() {
    files().iter().for_each(|file| assert_any_value_is_safe(file, "/extensions/"));
}

#[test]
fn each_mistake_in_an_extension_is_named() {
    let [draco, meshopt, _] = &files();
    let cases = [
        (draco, DRACO, "bufferView", json!(9), "buffer view 9 does not exist"),
        (draco, DRACO, "attributes", json!({"POSITION": 7}), "POSITION in its Draco stream: it has no attribute 7"),
        (draco, DRACO, "attributes", json!(null), "KHR_draco_mesh_compression: attributes"),
        (draco, "/meshes/0/primitives/0", "mode", json!(1), "Draco cannot hold lines"),
        (draco, "/textures/0/extensions/EXT_texture_webp", "source", json!(5), "image 5 does not exist"),
        (meshopt, MESHOPT, "count", json!(7), "7 elements of 8 bytes, and its byteLength is 432"),
        (meshopt, MESHOPT, "mode", json!("TRIANGLES"), "cannot have 54 elements of 8 bytes"),
        (meshopt, MESHOPT, "filter", json!("SEPIA"), "unknown variant `SEPIA`"),
        (meshopt, MESHOPT, "byteOffset", json!(u64::MAX), "past the end of buffer 0"),
        (meshopt, INSTANCES, "SCALE", json!(0), "\"SCALE\" has 54 elements, and another has 3"),
        (meshopt, INSTANCES, "ROTATION", json!(4), "does not suit ROTATION"),
    ];
    for (original, object, field, value, cause) in cases {
        let mut file = original.clone();
        file.json.pointer_mut(object).unwrap()[field] = value;
        assert_refused(&file.glb(), cause);
    }
}

#[test]
fn limits_are_checked_before_any_stream_is_read() {
    let [draco, meshopt, _] = files().map(|mut file| {
        file.bin.fill(0);
        file
    });
    let with_counts = |original: &GltfFile, accessors: &[Value], count: u32| {
        let mut file = original.clone();
        accessors
            .iter()
            .for_each(|index| file.json["accessors"][index.as_u64().unwrap() as usize]["count"] = json!(count));
        file.glb()
    };
    let field =
        |file: &GltfFile, name: &str| file.json.pointer(&format!("/meshes/0/primitives/0/{name}")).unwrap().clone();
    assert_refused(&with_counts(&draco, &[field(&draco, "attributes/POSITION")], 20_000_000), "vertices are past");
    for file in [&draco, &meshopt] {
        assert_refused(&with_counts(file, &[field(file, "indices")], 90_000_000), "indices are past the limit");
    }
    assert_refused(&with_counts(&meshopt, &[4, 5, 6].map(Value::from), 2_000_000), "placed primitives are past");

    let mut huge = meshopt;
    huge.json.pointer_mut(MESHOPT).unwrap()["count"] = json!(1 << 30);
    huge.json["bufferViews"][1]["byteLength"] = json!(8_u64 << 30);
    assert_refused(&huge.glb(), "bytes of decoded buffer views are past the limit");
}

#[test]
fn a_ktx2_header_is_checked_before_its_sizes_are_trusted() {
    let [_, etc1s, uastc] = files().map(|file| file.bin[streams(&file)[0].1.clone()].to_vec());
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize;
    let (global_data, zstd_frame) = (word(&etc1s, 64), word(&uastc, 80));
    let cases = [
        (&etc1s, 12, 37, "neither ETC1S nor UASTC"),
        (&etc1s, 20, 16384, "16384 pixels a side are past the limit"),
        (&etc1s, 36, 6, "not one 2D image"),
        (&etc1s, 44, 0, "ETC1S, and nothing else, goes with BasisLZ"),
        (&etc1s, global_data + 4, u32::MAX, "reaches past its end"),
        (&uastc, 96, u32::MAX, "it unpacks to 4294967295 bytes, and its size needs 512"),
        (&uastc, zstd_frame + 4, 0xa000, "its zstd window has 1073741824 bytes"),
    ];
    for (image, at, value, cause) in cases {
        let mut image = image.clone();
        image[at..][..4].copy_from_slice(&value.to_le_bytes());
        assert_refused(&GltfFile::textured(&image).glb(), cause);
    }
}

#[test]
fn a_webp_frame_that_is_larger_than_its_canvas_is_not_decoded() {
    let [mut file, ..] = files();
    let frame = file.bin.windows(4).position(|name| name == b"VP8 ").unwrap();
    file.bin[frame + 14..][..4].fill(0xff);
    assert_refused(&file.glb(), "its frame is [16383, 16383] pixels, and its canvas [32, 16]");
}
