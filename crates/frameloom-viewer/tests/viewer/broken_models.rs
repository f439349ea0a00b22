//! A broken model gets one line that names the cause.

use crate::gltf_file::{GltfFile, encode, load};
use image::ImageFormat;
use serde_json::{Value, json};

#[track_caller]
pub fn assert_refused(bytes: &[u8], cause: &str) {
    let error = load(bytes).expect_err(cause);
    assert!(error.contains(cause) && !error.contains('\n'), "wanted {cause:?}, got {error:?}");
}

fn textured() -> GltfFile {
    GltfFile::textured(&encode([2, 2], [0; 3], ImageFormat::Png))
}

#[test]
fn each_mistake_in_the_json_is_named() {
    let cases = [
        ("/asset", "version", json!("1.0"), "glTF version \"1.0\" is not supported"),
        ("/asset", "minVersion", json!("2.1"), "needs glTF version \"2.1\""),
        ("", "extensionsRequired", json!(["KHR_materials_volume"]), "extension \"KHR_materials_volume\""),
        ("", "extensionsRequired", json!(["EXT_texture_avif"]), "convert it with `npx"),
        ("", "extensionsRequired", json!(["two\nlines"]), "two\\nlines"),
        ("", "nodes", json!([{"children": [1]}, {"children": [0]}]), "cycle"),
        ("", "nodes", json!([{"children": [1]}, {"children": [1]}]), "cycle"),
        ("", "scene", json!(3), "scene 3 does not exist"),
        ("/nodes/0", "mesh", json!(7), "mesh 7 does not exist"),
        ("/nodes/0", "scale", json!([1e39, 1, 1]), "node 0 is not finite"),
        ("/meshes/0/primitives/0/attributes", "POSITION", json!(9), "accessor 9 does not exist"),
        ("/meshes/0/primitives/0/attributes", "NORMAL", json!(1), "does not suit NORMAL"),
        ("/meshes/0/primitives/0", "mode", json!(9), "its mode"),
        ("/accessors/0", "count", json!(3), "index 3 is out of range"),
        ("/accessors/0", "count", json!(u64::MAX), "past the end of buffer view 0"),
        ("/accessors/0", "count", json!("four"), "accessors[0].count"),
        ("/accessors/2", "count", json!(2), "TEXCOORD_0 has 2 elements for 4 vertices"),
        ("/bufferViews/0", "byteOffset", json!(u64::MAX), "past the end of buffer 0"),
        ("/buffers/0", "byteLength", json!(1_u64 << 40), "truncated"),
        ("/images/0", "bufferView", json!(0), "not PNG, JPEG, WebP or KTX2"),
        ("/textures/0", "source", json!(4), "image 4 does not exist"),
    ];
    for (object, field, value, cause) in cases {
        let mut file = textured();
        file.json.pointer_mut(object).unwrap()[field] = value;
        assert_refused(&file.glb(), cause);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for bytes in [textured().glb(), textured().embedded()] {
        (4..bytes.len()).for_each(|length| assert_refused(&bytes[..length], "truncated"));
    }
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let image = encode([256, 256], [9, 99, 199], format);
        assert_refused(&GltfFile::textured(&image[..image.len() - 60]).glb(), "truncated");
    }
}

#[test]
fn addresses_never_reach_the_resolver() {
    for uri in
        ["https://models.invalid/a.bin", "//models.invalid/a.bin", r"\\models.invalid\a.bin", "%2F%2Fa/b", "file:a"]
    {
        assert_refused(&GltfFile::square().with_buffer_uri(uri), "is not a relative path");
    }
}

#[test]
fn counts_past_a_limit_are_refused_before_they_are_allocated() {
    let mut file = GltfFile::square();
    file.json["accessors"][0] = json!({"count": 2_000_000, "type": "VEC3", "componentType": 5126});
    assert_refused(&file.glb(), "past the limit of 1048576");

    file.json["accessors"][0]["count"] = json!(1_000_000);
    file.json["meshes"][0]["primitives"] = json!(vec![json!({"attributes": {"POSITION": 0}}); 20]);
    assert_refused(&file.glb(), "20000000 vertices are past the limit");

    let wide = encode([8193, 1], [0; 3], ImageFormat::Png);
    assert_refused(&GltfFile::textured(&wide).glb(), "8193 pixels a side are past the limit of 8192");
}

#[test]
fn materials_are_limited_though_nothing_uses_them() {
    let mut file = GltfFile::square();
    file.json["materials"] = json!(vec![json!({}); 65_537]);
    assert_refused(&file.glb(), "65537 materials are past the limit");
}

#[test]
fn primitives_without_positions_count_as_placed() {
    let mut file = GltfFile::square();
    file.json["meshes"][0]["primitives"] = json!(vec![json!({"attributes": {}}); 1024]);
    file.json["nodes"] = json!(vec![json!({"mesh": 0}); 1025]);
    file.json["scenes"] = json!([]);
    assert_refused(&file.glb(), "placed primitives are past the limit");
}

fn pointers(json: &Value, at: String, all: &mut Vec<String>) {
    match json {
        Value::Array(items) => items.iter().enumerate().for_each(|(i, item)| pointers(item, format!("{at}/{i}"), all)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| pointers(field, format!("{at}/{name}"), all)),
        _ => {}
    }
    all.push(at);
}

#[track_caller]
pub fn assert_sound_or_one_line(file: &GltfFile, change: &str) {
    let is_sound = match load(&file.glb()) {
        Ok(model) => {
            model.scene.meshes.iter().all(|mesh| mesh.indices.iter().all(|&i| mesh.vertices.len() > i as usize))
                && model.scene.images.iter().all(|image| image.pixels.len() as u32 == 4 * image.size[0] * image.size[1])
        }
        Err(error) => error.lines().count() == 1,
    };
    assert!(is_sound, "{change}");
}

/// Tries all kinds of value in each place of the JSON whose pointer contains `part`.
pub fn assert_any_value_is_safe(original: &GltfFile, part: &str) {
    let mut places = Vec::new();
    pointers(&original.json, String::new(), &mut places);
    let values = json!([0, 1, 2, 5120, 5126, -1, 0.5, u32::MAX, u64::MAX, null, "MAT4", "a\nb", [], {}]);
    for place in places.iter().filter(|place| place.contains(part)) {
        for value in values.as_array().unwrap() {
            let mut file = original.clone();
            *file.json.pointer_mut(place).unwrap() = value.clone();
            assert_sound_or_one_line(&file, &format!("{place} = {value}"));
        }
    }
}

#[test]
fn any_value_in_any_place_gives_a_sound_scene_or_one_line() {
    assert_any_value_is_safe(&textured(), "");
}
