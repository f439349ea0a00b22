use frameloom_passes::scene::AlphaMode;
use frameloom_viewer::showcase;
use glam::Vec3;

#[test]
fn the_generated_scene_is_repeatable_light_and_has_work_for_every_pass() {
    let scene = showcase::scene();
    assert!(scene == showcase::scene());
    assert!(scene.triangle_count() < 100_000, "{}", scene.triangle_count());
    assert!(scene.lights.len() > 64 && !scene.emitters.is_empty());
    assert!(scene.materials.iter().any(|material| material.alpha == AlphaMode::Blend));
    assert!(scene.materials.iter().any(|material| matches!(material.alpha, AlphaMode::Mask(_))));
}

#[test]
fn generated_triangles_face_the_way_of_their_normals() {
    for (index, mesh) in showcase::scene().meshes.iter().enumerate() {
        let agreement = mesh.indices.as_chunks::<3>().0.iter().map(|triangle| {
            let corners = triangle.map(|index| mesh.vertices[index as usize]);
            let [a, b, c] = corners.map(|vertex| Vec3::from(vertex.position));
            (b - a).cross(c - a).dot(corners[0].normal.into())
        });
        assert!(agreement.sum::<f32>() > 0.0, "mesh {index}");
    }
}
