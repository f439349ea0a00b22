//! Compressed and instanced models give the scenes of their plain twins.

use crate::gltf_file::{GltfFile, PACKED, PLAIN, SQUARE, encode, load};
use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute};
use frameloom_passes::scene::Scene;
use glam::{Vec2, Vec3};
use image::ImageFormat;
use meshoptimizer_rs::{Workspace, codec};
use serde_json::json;

/// A corner of a triangle in the world: its position, its normal, and where it reads the base colour.
type Corner = (Vec3, Vec3, Vec2);

fn triangles(scene: &Scene) -> Vec<[Corner; 3]> {
    let mut triangles = Vec::new();
    for instance in &scene.instances {
        let (mesh, slot) = (&scene.meshes[instance.mesh], scene.materials[instance.material].base_color_texture);
        let corner = |index: u32| {
            let vertex = mesh.vertices[index as usize];
            let normal = instance.transform.transform_vector3(vertex.normal.into()).normalize();
            let uv = slot.map_or(Vec2::ZERO, |slot| slot.transform.transform_point2(vertex.uv[0].into()));
            (instance.transform.transform_point3(vertex.position.into()), normal, uv)
        };
        triangles.extend(mesh.indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(corner)));
    }
    triangles
}

/// Encoders round values, reorder triangles and start each at any corner, but keep its winding.
#[track_caller]
fn assert_same_triangles(scene: &Scene, twin: &Scene) {
    let near =
        |a: Corner, b: Corner| a.0.distance(b.0) < 0.005 && a.1.distance(b.1) < 0.03 && a.2.distance(b.2) < 0.002;
    let (found, wanted) = (triangles(scene), triangles(twin));
    assert_eq!(found.len(), wanted.len());
    for wanted in wanted {
        let is_it = |found: &[Corner; 3]| (0..3).any(|turn| (0..3).all(|i| near(found[(i + turn) % 3], wanted[i])));
        assert!(found.iter().any(is_it), "{wanted:?} is missing");
    }
}

#[test]
fn files_from_gltfpack_and_gltf_transform_match_their_plain_twin() {
    let plain = load(PLAIN).unwrap().scene;
    for (name, bytes) in PACKED {
        let model = load(bytes).unwrap();
        assert_eq!(model.notes, [""; 0], "{name}");
        assert_same_triangles(&model.scene, &plain);
        let (image, twin) = (&model.scene.images[0], &plain.images[0]);
        assert_eq!((image.size, image.pixels.len()), (twin.size, twin.pixels.len()), "{name}");
        // The middle of each of the four colours. The codecs are lossy.
        for start in [(8, 4), (24, 4), (8, 12), (24, 12)].map(|(x, y)| 4 * (32 * y + x)) {
            let [found, wanted] = [image, twin].map(|image| &image.pixels[start..][..4]);
            assert!(found.iter().zip(wanted).all(|(a, b)| a.abs_diff(*b) <= 12), "{name}: {found:?} for {wanted:?}");
        }
    }
}

/// A grid of squares with a colour, whose accessors have no views.
fn draco_grid(side: u32, speed: i32) -> GltfFile {
    let count = ((side + 1) * (side + 1)) as usize;
    let mut mesh = draco_core::Mesh::new();
    mesh.set_num_points(count);
    let positions: Vec<_> = (0..count as u32).map(|i| [i % (side + 1), i / (side + 1), 0].map(|x| x as f32)).collect();
    let mut add = |kind, data_type, bytes: &[u8]| {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, 3, data_type, false, count);
        attribute.buffer_mut().write(0, bytes);
        mesh.add_attribute(attribute)
    };
    let color = add(GeometryAttributeType::Color, DataType::Uint8, &[255, 0, 51].repeat(count));
    let position = add(GeometryAttributeType::Position, DataType::Float32, bytemuck::cast_slice(&positions));
    for corner in (0..side * side).map(|square| square + square / side) {
        mesh.add_face([0, 1, side + 1].map(|step| draco_core::PointIndex(corner + step)));
        mesh.add_face([1, side + 2, side + 1].map(|step| draco_core::PointIndex(corner + step)));
    }
    let (mut encoder, mut options, mut stream) = (MeshEncoder::new(), EncoderOptions::new(), EncoderBuffer::new());
    options.set_compression_level(10 - speed);
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut stream).unwrap();

    let mut file = GltfFile::square();
    file.json["accessors"] = json!([
        {"count": count, "type": "VEC3", "componentType": 5126},
        {"count": 6 * side * side, "type": "SCALAR", "componentType": 5125},
        {"count": count, "type": "VEC3", "componentType": 5121, "normalized": true},
    ]);
    let draco = json!({"bufferView": file.view(stream.data()), "attributes": {"POSITION": position, "COLOR_0": color}});
    file.primitive()["attributes"]["COLOR_0"] = json!(2);
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": draco});
    file
}

#[test]
fn draco_gives_triangles_and_normalised_colours_by_either_method() {
    for speed in [5, 10] {
        let scene = draco_grid(1, speed).load().scene;
        assert_same_triangles(&scene, &GltfFile::square().load().scene);
        assert!(scene.meshes[0].vertices.iter().all(|vertex| vertex.color == [65535, 0, 13107, 65535]));
    }
}

#[test]
fn a_draco_primitive_may_be_a_strip_have_plain_attributes_and_declare_too_few_vertices() {
    let mut file = draco_grid(1, 10);
    file.primitive()["mode"] = json!(5);
    file.json["accessors"][0]["count"] = json!(3);
    file.json["accessors"][1]["count"] = json!(4);
    file.attribute("NORMAL", &[[1.0_f32, 0.0, 0.0]; 4], "VEC3", 5126);
    let mesh = &file.load().scene.meshes[0];
    assert_eq!(mesh.indices, [0, 1, 2, 1, 3, 2]);
    assert_eq!((mesh.vertices[3].position, mesh.vertices[3].normal), (SQUARE[3], [1.0, 0.0, 0.0]));
}

#[test]
fn draco_is_held_to_its_declared_size_and_not_to_the_limit_on_accessors_without_views() {
    let mut file = draco_grid(8, 5);
    file.json["accessors"][1]["count"] = json!(3_000_000);
    assert_eq!(file.load().scene.triangle_count(), 128);
    file.json["accessors"][1]["count"] = json!(30);
    assert!(load(&file.glb()).unwrap_err().ends_with("it holds more than its accessors declare"));
}

#[test]
fn a_draco_point_cloud_gives_points() {
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, SQUARE.len());
    positions.buffer_mut().write(0, bytemuck::cast_slice(&SQUARE));
    let mut cloud = draco_core::PointCloud::new();
    cloud.add_attribute(positions);
    let (mut encoder, mut stream) = (draco_core::PointCloudEncoder::new(), EncoderBuffer::new());
    encoder.set_point_cloud(cloud);
    encoder.encode(&EncoderOptions::new(), &mut stream).unwrap();

    let mut file = GltfFile::square();
    *file.primitive() = json!({"attributes": {"POSITION": 0}, "mode": 0});
    let twin = file.load().scene;
    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    let draco = json!({"bufferView": file.view(stream.data()), "attributes": {"POSITION": 0}});
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": draco});
    assert_eq!(file.load().scene, twin);
}

#[test]
fn meshopt_views_are_decoded_and_their_fallback_is_not_read() {
    let workspace = &mut Workspace::default();
    let vertices = bytemuck::cast_slice(&SQUARE);
    let vertices = codec::encode_vertex_buffer(vertices, 4, 12, Default::default(), workspace).unwrap();
    let indices = codec::encode_index_sequence(&[0, 1, 2, 1, 3, 2], Default::default(), workspace).unwrap();
    let mut file = GltfFile::square();
    let streams = [(vertices, "ATTRIBUTES", 4, 12), (indices, "INDICES", 6, 2)];
    for (view, (bytes, mode, count, stride)) in streams.into_iter().enumerate() {
        let at = file.view(&bytes);
        let mut stream = file.json["bufferViews"][at].clone();
        (stream["mode"], stream["count"], stream["byteStride"]) = (mode.into(), count.into(), stride.into());
        file.json["bufferViews"][view]["extensions"] = json!({"KHR_meshopt_compression": stream});
        file.json["bufferViews"][view]["buffer"] = json!(1);
    }
    for fallback in [json!({"byteLength": 1 << 20}), json!({"byteLength": 60, "uri": "absent.bin"})] {
        file.json["buffers"] = json!([{"byteLength": file.bin.len()}, fallback]);
        assert_eq!(file.load().scene, GltfFile::square().load().scene);
    }
}

#[test]
fn an_extensions_image_is_read_in_place_of_the_fallback() {
    let mut file = GltfFile::textured(b"not an image");
    let webp = file.view(&encode([3, 2], [10, 20, 30], ImageFormat::WebP));
    file.json["images"].as_array_mut().unwrap().push(json!({"bufferView": webp}));
    file.json["textures"][0]["extensions"] = json!({"EXT_texture_webp": {"source": 1}});
    let twin = GltfFile::textured(&encode([3, 2], [10, 20, 30], ImageFormat::Png));
    assert_eq!(file.load().scene, twin.load().scene);
}

#[test]
fn instances_are_placed_inside_their_node_and_leave_its_children_alone() {
    let mut file = GltfFile::square();
    let translations = file.accessor(&[[1.0_f32, 0.0, 0.0], [0.0, 2.0, 0.0]], "VEC3", 5126);
    let rotations = file.accessor(&[[0_i8, 0, 0, 127], [0, 0, 90, 90]], "VEC4", 5120);
    let scales = file.accessor(&[[1.0_f32; 3], [3.0, 1.0, 1.0]], "VEC3", 5126);
    file.json["accessors"][rotations]["normalized"] = json!(true);
    let mut place = |attributes| {
        let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
        file.json["nodes"] =
            json!([{"mesh": 0, "scale": [2, 2, 2], "children": [1], "extensions": instancing}, {"mesh": 0}]);
        let scene = file.load().scene;
        assert_eq!(scene.meshes.len(), 1);
        let ends = scene.instances.iter().map(|instance| instance.transform.transform_point3(Vec3::X));
        ends.map(|end| (end * 100.0).round().truncate().to_array().map(|x| x / 100.0)).collect::<Vec<_>>()
    };
    let all = json!({"TRANSLATION": translations, "ROTATION": rotations, "SCALE": scales});
    assert_eq!(place(all), [[4.0, 0.0], [0.0, 10.0], [2.0, 0.0]]);
    assert_eq!(place(json!({"SCALE": scales, "_ID": translations})), [[2.0, 0.0], [6.0, 0.0], [2.0, 0.0]]);
}
