//! glTF as people have it.

use crate::gltf_file::{GltfFile, SQUARE, encode, load, scratch};
use frameloom_passes::Projection;
use frameloom_passes::scene::{AlphaMode, LightKind, Mesh, Topology};
use frameloom_viewer::model;
use glam::{Mat4, Vec2, Vec3};
use image::ImageFormat;
use serde_json::json;
use std::f32::consts::FRAC_PI_2;
use std::sync::Mutex;
use wgpu::{AddressMode, FilterMode};

/// For each index, which corner of the square it is.
fn corners(mesh: &Mesh) -> Vec<usize> {
    let corner = |&index: &u32| SQUARE.iter().position(|&at| at == mesh.vertices[index as usize].position).unwrap();
    mesh.indices.iter().map(corner).collect()
}

#[test]
fn binary_embedded_and_separate_files_give_the_same_scene() {
    let png = encode([3, 2], [10, 20, 30], ImageFormat::Png);
    let mut file = GltfFile::textured(&png);
    let scene = file.load().scene;
    assert_eq!((scene.images[0].size, &scene.images[0].pixels[..4]), ([3, 2], &[10, 20, 30, 255][..]));
    assert_eq!(load(&file.embedded()).unwrap().scene, scene);
    assert_eq!(load(&["\u{feff}".as_bytes(), &file.embedded()].concat()).unwrap().scene, scene);

    let folder = scratch("separate files");
    file.json["images"] = json!([{"uri": "façade 100%.png"}]);
    let text = file.with_buffer_uri("caf%C3%A9%20data.bin");
    for (name, bytes) in [("modèle.gltf", &text), ("café data.bin", &file.bin), ("façade 100%.png", &png)] {
        std::fs::write(folder.join(name), bytes).unwrap();
    }
    let progress = Mutex::new(Vec::new());
    let model = model::load_file(&folder.join("modèle.gltf"), &|done| progress.lock().unwrap().push(done)).unwrap();
    assert_eq!(model.scene, scene);
    let progress = progress.into_inner().unwrap();
    assert!(progress.is_sorted() && progress.len() > 2 && progress.last() == Some(&1.0));
}

#[test]
fn every_primitive_mode_becomes_a_list() {
    let expected: [(_, &[usize]); 7] = [
        (Topology::Points, &[0, 1, 2, 3]),
        (Topology::Lines, &[0, 1, 2, 3]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3]),
        (Topology::Triangles, &[0, 1, 2]),
        (Topology::Triangles, &[0, 1, 2, 1, 3, 2]),
        (Topology::Triangles, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, (topology, list)) in expected.into_iter().enumerate() {
        let mut file = GltfFile::square();
        *file.primitive() = json!({"attributes": {"POSITION": 0}, "mode": mode});
        let mesh = &file.load().scene.meshes[0];
        assert_eq!((mesh.topology, &corners(mesh)[..]), (topology, list), "mode {mode}");
    }
}

#[test]
fn missing_normals_are_flat_and_supplied_normals_and_tangents_are_kept() {
    let mut file = GltfFile::square();
    file.attribute("TANGENT", &[[0.0_f32, 1.0, 0.0, -1.0]; 4], "VEC4", 5126);
    let flat = &file.load().scene.meshes[0];
    assert!(flat.vertices.iter().all(|vertex| vertex.normal == [0.0, 0.0, 1.0] && vertex.tangent == [0.0; 4]));

    file.attribute("NORMAL", &[[1.0_f32, 0.0, 0.0]; 4], "VEC3", 5126);
    let smooth = &file.load().scene.meshes[0];
    assert_eq!(smooth.vertices.len(), 4);
    assert_eq!((smooth.vertices[3].normal, smooth.vertices[3].tangent), ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0, -1.0]));
}

#[test]
fn interleaved_normalised_and_sparse_accessors_are_read() {
    let mut file = GltfFile::square();
    let colors = file.attribute("COLOR_0", &[[255_u8, 0, 51, 9, 0, 0, 255, 255]; 4], "VEC3", 5121);
    file.json["bufferViews"][colors]["byteStride"] = json!(8.0);
    file.json["accessors"][colors]["normalized"] = json!(true);
    let uv = file.attribute("TEXCOORD_1", &[0_u32; 4], "VEC2", 5123);
    file.json["accessors"][uv]["bufferView"] = json!(colors);
    file.json["accessors"][uv]["byteOffset"] = json!(4);
    file.json["accessors"][uv]["normalized"] = json!(true);
    let indices = json!({"bufferView": file.view(&[1_u8]), "componentType": 5121});
    let values = json!({"bufferView": file.view(&[5.0_f32, 6.0, 7.0])});
    file.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": indices, "values": values});

    let vertices = &file.load().scene.meshes[0].vertices;
    assert_eq!([vertices[1].position, vertices[2].position], [[5.0, 6.0, 7.0], SQUARE[2]]);
    assert_eq!((vertices[4].color, vertices[4].uv[1]), ([65535, 0, 13107, 65535], [0.0, 1.0]));

    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    let vertices = &file.load().scene.meshes[0].vertices;
    assert_eq!([vertices[1].position, vertices[2].position], [[5.0, 6.0, 7.0], [0.0; 3]]);
}

#[test]
fn transforms_compose_down_a_deep_hierarchy_and_other_scenes_stay_hidden() {
    let mut file = GltfFile::square();
    let mut nodes: Vec<_> = (1..=20_000).map(|child| json!({"children": [child], "translation": [1, 0, 0]})).collect();
    nodes[0]["scale"] = json!([-1, 1, 1]);
    nodes.extend([json!({"mesh": 0}), json!({"mesh": 0})]);
    file.json["nodes"] = json!(nodes);
    file.json["scenes"] = json!([{"nodes": [20_001]}, {"nodes": [0]}, {}]);
    file.json["scene"] = json!(1);
    let [instance] = file.load().scene.instances[..] else { panic!("one instance is shown") };
    assert_eq!(instance.transform.transform_point3(Vec3::ONE), Vec3::new(-19_999.0, 1.0, 1.0));
}

#[test]
fn materials_keep_their_modes_samplers_and_texture_transforms() {
    let mut file = GltfFile::textured(&encode([8, 8], [200; 3], ImageFormat::Jpeg));
    let transform = json!({"offset": [0.5, 0], "rotation": FRAC_PI_2, "scale": [2, 2], "texCoord": 1});
    file.json["textures"][0]["sampler"] = json!(0);
    file.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729}]);
    file.json["materials"] = json!([{
        "alphaMode": "MASK",
        "doubleSided": true,
        "emissiveFactor": [1, 0.5, 0],
        "normalTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}},
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    }]);
    let material = &file.load().scene.materials[0];
    assert_eq!((material.alpha, material.double_sided), (AlphaMode::Mask(0.5), true));
    assert_eq!((material.emissive, material.metallic), (Vec3::new(4.0, 2.0, 0.0), 1.0));
    let slot = material.normal_texture.unwrap();
    assert!(slot.uv_set == 1 && slot.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(0.5, -2.0), 1e-6));
    assert_eq!(slot.sampler.wrap, [AddressMode::ClampToEdge, AddressMode::MirrorRepeat]);
    assert_eq!((slot.sampler.magnify, slot.sampler.mipmap), (FilterMode::Nearest, None));
}

#[test]
fn lights_and_cameras_are_placed_by_their_nodes() {
    let mut file = GltfFile::square();
    let lights = json!([{"type": "directional", "intensity": 2}, {"type": "spot", "range": 7, "spot": {}}]);
    let down = [-(0.5_f32.sqrt()), 0.0, 0.0, 0.5_f32.sqrt()];
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
    file.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.25}}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "children": [1, 2], "translation": [0, 3, 0]},
        {"rotation": down, "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"rotation": down, "scale": [2, 2, 2], "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 1}}},
    ]);
    let scene = file.load().scene;
    assert!(scene.sun.direction.abs_diff_eq(Vec3::NEG_Y, 1e-6) && scene.sun.color == Vec3::splat(2.0));
    let ([light], [camera]) = (&scene.lights[..], &scene.cameras[..]) else { panic!("one of each") };
    assert!(matches!(light.kind, LightKind::Spot { .. }) && light.range == 7.0 && light.position.y == 3.0);
    assert!(camera.forward().abs_diff_eq(Vec3::NEG_Y, 1e-6) && camera.position.y == 3.0 && camera.near == 0.25);
    assert_eq!(camera.projection, Projection::Perspective { fov_y: 0.5 });
}

/// The square, bound wholly to a skin's first joint.
fn weighted_square() -> GltfFile {
    let mut file = GltfFile::square();
    file.attribute("JOINTS_0", &[[0_u8; 4]; 4], "VEC4", 5121);
    file.attribute("WEIGHTS_0", &[[1.0_f32, 0.0, 0.0, 0.0]; 4], "VEC4", 5126);
    file
}

#[test]
fn a_joint_that_mirrors_and_stretches_keeps_faces_outward_and_normals_perpendicular() {
    let mut file = weighted_square();
    file.json["skins"] = json!([{"joints": [1]}]);
    file.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {"scale": [-0.75, 1, 1]}]);
    let flat = &file.load().scene.meshes[0];
    assert!(flat.vertices.iter().all(|vertex| vertex.normal == [0.0, 0.0, 1.0]));

    file.attribute("NORMAL", &[[0.6_f32, 0.0, 0.8]; 4], "VEC3", 5126);
    file.attribute("TANGENT", &[[0.0_f32, 1.0, 0.0, 1.0]; 4], "VEC4", 5126);
    let smooth = &file.load().scene.meshes[0];
    assert_eq!((&smooth.indices[..], smooth.vertices[0].tangent), (&[0, 2, 1, 1, 2, 3][..], [0.0, 1.0, 0.0, -1.0]));
    assert!(Vec3::from(smooth.vertices[0].normal).abs_diff_eq(Vec3::new(-1.0, 0.0, 1.0).normalize(), 1e-6));
}

#[test]
fn a_skinned_animated_model_shows_its_rest_pose_and_says_so() {
    let mut file = weighted_square();
    let inverse_bind = file.accessor(&[Mat4::from_translation(Vec3::NEG_Y)], "MAT4", 5126);
    file.json["skins"] = json!([{"joints": [1], "inverseBindMatrices": inverse_bind}]);
    file.json["nodes"] = json!([{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"translation": [0, 3, 0]}]);
    file.json["animations"] = json!([{"channels": [], "samplers": []}]);
    let model = file.load();
    assert_eq!(model.scene.bounds().min, Vec3::new(0.0, 2.0, 0.0));
    assert_eq!(model.notes, ["showing the rest pose of a model with animation and skins"]);
}

#[test]
fn repeated_scenes_share_their_meshes_and_do_not_overlap() {
    let mut scene = GltfFile::square().load().scene;
    scene.repeat(5);
    assert_eq!((scene.meshes.len(), scene.instances.len(), scene.triangle_count()), (1, 5, 10));
    assert!(scene.bounds().size().abs_diff_eq(Vec3::new(3.2, 1.0, 0.1), 1e-5));
}

#[test]
fn the_default_sun_keeps_up_with_very_bright_lamps() {
    let sun_beside = |candela: f32| {
        let mut file = GltfFile::square();
        file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": candela}]}});
        file.json["nodes"] = json!([
            {"mesh": 0, "children": [1]},
            {"translation": [0.5, 0.5, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        ]);
        file.load().scene.sun.color.max_element()
    };
    assert_eq!([5.0, 40_000.0].map(sun_beside), [3.0, 3000.0]);
}
