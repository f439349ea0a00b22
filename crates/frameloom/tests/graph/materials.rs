//! What materials can hold, and bindings that differ between a node's pipelines.

use crate::{per_draw::quads, support::*};

const HEAD: &str = "@group(0) @binding(0) var<uniform> quad: Quad;
    struct Look { tint: vec4f, gain: f32 }
    @group(1) @binding(0) var<uniform> look: Look;
    @group(1) @binding(1) var albedo: texture_2d<f32>;
    @group(1) @binding(2) var smooth_: sampler;";
const SHADE: &str = "look.gain * look.tint * textureSample(albedo, smooth_, vec2f(0.5))";

/// Draws a column with each material.
struct Columns {
    node: Draw,
    materials: Vec<Material>,
}

impl Pass for Columns {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        d.draw(self.node.clone().per_draw("quad"), |this, recorder, _| {
            for (column, material) in (0..).zip(&this.materials) {
                recorder.set_material(1, material);
                recorder.set("quad", quad(WHITE, column..column + 1, 0.0));
                recorder.draw(0..6, 0..1);
            }
            Ok(())
        });
        Ok(())
    }
}

fn node(rig: &Rig) -> Draw {
    Draw::new("columns").color(rig.out.clear()).pipeline(quads(HEAD, SHADE).material(1))
}

fn tinted(tint: [f32; 4]) -> Material {
    Material::new("tinted").uniform("look.tint", tint).uniform("look.gain", 1f32).bind("smooth_", Sampler::LINEAR)
}

#[test]
fn a_material_has_uniforms_of_its_own_and_shared_ones() {
    each_variant(|rig| {
        let (white, shared) = (solid(rig.gpu, WHITE), rig.uniform("shared", [0f32, 0.0, 1.0, 1.0, 1.0]));
        let materials = [tinted(RED), tinted(GREEN), tinted(WHITE).bind("look", shared)];
        let columns = Columns { node: node(rig), materials: materials.map(|it| it.bind("albedo", &white)).into() };
        let columns = rig.add_pass(columns);
        (0..20).for_each(|_| rig.expect("rgb."));
        rig[columns].materials[0].set("look.tint", WHITE).unwrap();
        (0..20).for_each(|_| rig.expect("wgb."));
        rig.set(shared, [1.0, 0.0, 1.0, 1.0, 1.0]);
        rig.expect("wgm.");
        let refused = rig[columns].materials[1].set("look.tnit", RED).unwrap_err().to_string();
        assert!(refused.contains("tinted") && refused.contains("tnit"), "{refused}");
        rig.expect("wgm.");
    });
}

#[test]
fn a_material_shows_what_the_graph_drew_in_this_frame_and_the_last() {
    each_variant(|rig| {
        let (screen, echo) = (rig.color("screen"), rig.texture("echo", color().history()));
        let film = rig.add_pass(fill("film", RED).to(screen));
        let materials = vec![tinted(WHITE).bind("albedo", screen), tinted(WHITE).bind("albedo", echo.previous())];
        rig.add_pass(show("echo", screen).to(echo));
        let columns = Columns { node: node(rig).materials(&materials), materials };
        let columns = rig.add_pass(columns);
        rig.expect("r...");
        for (color, expected) in [(GREEN, "gr.."), (BLUE, "bg.."), (BLUE, "bb..")] {
            rig[film].set("color", color);
            rig.expect(expected);
        }
        rig.resize([4, 3]);
        rig.expect("b...");
        let other = rig.texture("other", color().persistent());
        rig[columns].materials.push(tinted(WHITE).bind("albedo", other));
        rig.expect_error(&["columns", "tinted", "other", "materials"]);
    });
}

#[test]
fn the_node_fills_what_a_material_lacks() {
    each_variant(|rig| {
        let (red, green) = (solid(rig.gpu, RED), solid(rig.gpu, GREEN));
        let materials = vec![tinted(WHITE), tinted(WHITE).bind("albedo", &green), tinted(WHITE)];
        let columns = Columns { node: node(rig).bind("albedo", &red), materials };
        rig.add_pass(columns);
        rig.expect("rgr.");
        let unfilled = Columns { node: node(rig), materials: vec![tinted(WHITE)] };
        refused(rig, unfilled, &["columns", "tinted", "nothing for \"albedo\""]);
    });
}

#[test]
fn materials_that_cannot_be_filtered_mix_with_those_that_can() {
    each_variant(|rig| {
        // GL does not draw to 32-bit floats.
        if rig.is_gl() {
            return;
        }
        let heights = rig.gpu.target(R32Float, [1, 1]);
        rig.gpu.queue.write_texture(heights.as_image_copy(), &1f32.to_ne_bytes(), Default::default(), heights.size());
        let (heights, green) = (heights.create_view(&Default::default()), solid(rig.gpu, GREEN));
        let drawn = rig.texture("drawn", Texture::new(Rg32Float));
        rig.add_pass(fill("drawn", WHITE).to(drawn));
        let nearest = |albedo: Binding| tinted(WHITE).bind("albedo", albedo).bind("smooth_", Sampler::NEAREST);
        let smooth = || tinted(WHITE).bind("albedo", &green);
        let materials = vec![nearest((&heights).into()), smooth(), nearest(drawn.into()), smooth()];
        let columns = Columns { node: node(rig).materials(&materials), materials };
        let columns = rig.add_pass(columns);
        rig.expect("rgyg");
        rig[columns].materials[1] = tinted(WHITE).bind("albedo", &heights);
        rig.expect_error(&["tinted", "albedo", "R32Float", "NEAREST", "FLOAT32_FILTERABLE"]);
    });
}

#[test]
fn a_sampler_of_wgpus_works_on_nodes_and_in_materials() {
    each_variant(|rig| {
        let (sampler, red) = (rig.gpu.device.create_sampler(&Default::default()), solid(rig.gpu, RED));
        let (heights, scene) =
            (rig.texture_with("heights", Texture::new(R32Float).size(1, 1), &[1f32]), rig.color("scene"));
        let head = format!("{SOURCE} @group(0) @binding(1) var near: sampler;");
        let sampled = Pixel::new("sampled", fragment(&head, "textureSample(source, near, vec2f()).grba"));
        rig.add_pass(sampled.bind("source", heights).bind("near", &sampler).to(scene));
        let materials = vec![tinted(WHITE).bind("albedo", scene)];
        let columns = Columns { node: node(rig).materials(&materials), materials };
        let columns = rig.add_pass(columns);
        rig.expect("g...");
        rig[columns].materials.push(tinted(WHITE).bind("albedo", &red).bind("smooth_", &sampler));
        rig.expect("gr..");
        rig.expect("gr..");
    });
}

#[test]
fn pipelines_use_one_name_for_different_things() {
    each_variant(|rig| {
        let head = |input| format!("@group(0) @binding(0) var<uniform> quad: Quad; @group(0) @binding(1) {input};");
        let color = || quads(&head("var<uniform> input: vec4f"), "input");
        let textured = quads(&head("var input: texture_2d<f32>"), "textureLoad(input, vec2i(), 0)");
        let number = quads(&head("var<uniform> input: u32"), "vec4f(f32(input))").uniform("input", 1u32);
        let pipelines =
            [textured.bind("input", &solid(rig.gpu, GREEN)), number, color(), color().uniform("input", BLUE)];
        let node = Draw::new("mixed").color(rig.out).per_draw("quad").uniform("input", RED).pipelines(pipelines);
        rig.add_draw(node, |recorder, _| {
            for column in 0..4 {
                recorder.set_pipeline(column as usize);
                recorder.set("quad", quad(WHITE, column..column + 1, 0.0));
                recorder.draw(0..6, 0..1);
            }
            Ok(())
        });
        rig.expect("gwrb");
    });
}

#[test]
fn stages_of_separate_shaders_share_bindings_by_number() {
    each_variant(|rig| {
        let head = "@group(0) @binding(0) var<uniform> first: vec4f; @group(0) @binding(1) var<uniform> quad: vec4f;";
        let pipeline = quads("@group(0) @binding(0) var<uniform> quad: Quad;", "vec4f()");
        let shared = rig.uniform("shared", quad(RED, 1..3, 0.0));
        let node = Draw::new("split")
            .color(rig.out.clear())
            .pipeline(pipeline.fragment_shader(fragment(head, "first + quad")));
        let node = node.bind_at(0, 0, shared).uniform("@group(0) @binding(1)", GREEN);
        rig.add_draw(node, |recorder, _| {
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        rig.expect(".yy.");
    });
}
