use super::*;
use frameloom_passes::Bloom;

fn rig(size: [u32; 2]) -> Rig {
    let mut rig = Rig::new(size);
    let bloom = rig.graph.add_pass(Bloom::new(rig.color));
    rig.graph[bloom].strength = 0.5;
    rig.show(rig.color);
    rig
}

#[test]
fn bloom_moves_light_outwards_evenly_and_keeps_its_sum() {
    let mut rig = rig([128, 128]);
    rig.paint(|x, y| Vec3::splat(f32::from((60..68).contains(&x) && (60..68).contains(&y))));
    let picture = rig.render();
    assert!((picture.mean().x * 128.0 * 128.0 / 64.0 - 1.0).abs() < 0.02, "{}", picture.mean());
    assert!(picture.at(64, 64).x < 0.9);
    assert!((68..80).all(|x| picture.at(x, 64).x > picture.at(x + 1, 64).x));
    picture.assert_near(0.003, |x, y| picture.at(127 - y, x));
}

#[test]
fn bloom_leaves_a_flat_picture_alone_and_its_chain_follows_the_size() {
    let mut rig = rig([1, 1]);
    for (size, levels) in [([1, 1], 1), ([131, 129], 3), ([70, 200], 2), ([3, 40], 1)] {
        rig.size = size;
        rig.paint(|_, _| Vec3::new(0.25, 1.0, 2.0));
        rig.render().assert_near(0.01, |_, _| Vec3::new(0.25, 1.0, 2.0));
        let report = rig.graph.report().unwrap();
        assert_eq!(report.nodes.iter().filter(|node| node.name.starts_with("bloom.down")).count(), levels);
    }
}

#[test]
fn an_infinite_pixel_does_not_spread() {
    let mut rig = rig([32, 32]);
    rig.paint(|x, y| Vec3::splat(if (x, y) == (9, 9) { f32::INFINITY } else { 0.5 }));
    assert!(rig.render().pixels.iter().all(|pixel| pixel.is_finite()));
}

#[test]
fn bloom_reads_a_multisampled_source_and_a_blit_stands_in_when_it_is_off() {
    let mut plain = rig([64, 64]);
    plain.paint(noise);
    let expected = plain.render();

    let mut rig = Rig::with([64, 64], Rgba16Float, 4);
    let hdr = rig.graph.texture("hdr", Texture::new(Rgba16Float));
    rig.graph.add_pass(Blit::new(rig.color, hdr));
    let bloom = rig.graph.add_pass(Bloom::new(hdr).source(rig.color));
    rig.graph[bloom].strength = 0.5;
    rig.show(hdr);
    rig.paint(noise);
    rig.render().assert_near(0.003, |x, y| expected.at(x, y));
    assert_eq!(rig.graph.report().unwrap().culled, ["blit"]);
    rig.graph.set_enabled(bloom, false);
    rig.render().assert_near(0.002, noise);
}
