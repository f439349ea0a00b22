//! Nodes that record wgpu commands themselves.

use crate::support::*;

/// A hand-made pipeline that copies its texture's first row.
pub fn blit_pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let fragment = "@group(0) @binding(0) var source: texture_2d<f32>;
        @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f { return textureLoad(source, vec2i(i32(p.x), 0), 0); }";
    fullscreen_pipeline(device, fragment, format, None)
}

pub fn fullscreen_pipeline(
    device: &wgpu::Device,
    fragment: &str,
    format: wgpu::TextureFormat,
    multiview_mask: Option<std::num::NonZeroU32>,
) -> wgpu::RenderPipeline {
    let source = "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i & 2u) * 2.0 - 1.0, 0, 1);
    }"
    .to_owned()
        + fragment;
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask,
        cache: None,
    })
}

pub fn blit(
    name: &'static str,
    source: TextureHandle,
    target: TextureHandle,
    before: fn(&mut wgpu::RenderPass),
) -> FnPass {
    FnPass::new(name, move |d| {
        let pipeline = blit_pipeline(d.device(), d.format(target)?);
        let layout = pipeline.get_bind_group_layout(0);
        d.raw_render(Raw::new(name).sample(source).color(target), move |_, pass, frame| {
            before(pass);
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(
                0,
                &frame.bind_group(&layout, &[wgpu::BindingResource::TextureView(frame.view(source)?)])?,
                &[],
            );
            pass.draw(0..3, 0..1);
            Ok(())
        });
        Ok(())
    })
}

#[test]
fn raw_nodes_merge_on_equal_attachments_and_leak_no_state() {
    each_variant(|rig| {
        let (out, [red, green]) = (rig.out, ["red", "green"].map(|name| rig.color(name)));
        rig.add_pass(fill("red", RED).to(red));
        rig.add_pass(fill("green", GREEN).to(green));
        rig.add_pass(blit("a", green, out, |pass| pass.set_scissor_rect(0, 0, 1, 2)));
        rig.add_pass(blit("b", red, out, |_| {}));
        rig.add_pass(blit("c", green, out, |pass| pass.set_viewport(0.0, 0.0, 2.0, 2.0, 0.0, 1.0)));
        rig.paint(Draw::new("d").color(out), BLUE, 3..4, 0.0);
        rig.expect("ggrb");
        rig.plan_is(|plan| assert_eq!(steps(plan).last().unwrap(), "a b c d"));
    });
}

#[test]
fn a_common_prefix_of_attachments_does_not_merge_raw_nodes() {
    each_variant(|rig| {
        let (out, b, depth) = (rig.out, rig.color("b"), rig.depth("depth"));
        rig.add_fn("raw", move |d| {
            for node in [
                Raw::new("one").color(out.clear_to(RED)),
                Raw::new("two").color(out).color(b),
                Raw::new("three").color(out).color(b).depth(depth),
            ] {
                d.raw_render(node, |_, _, _| Ok(()));
            }
            Ok(())
        });
        rig.expect("rrrr");
        rig.plan_is(|plan| assert_eq!(steps(plan), ["one", "two", "three"]));
    });
}

#[test]
fn a_raw_node_gets_this_frames_view_of_history_and_of_a_ping_pong() {
    each_variant(|rig| {
        let (out, sum, carried) = (rig.out, rig.texture("sum", color().history()), rig.color("carried"));
        rig.add_pass(blit("carry", sum.previous(), carried, |_| {}));
        rig.add_pass(blit("again", carried, carried.overwrite(), |_| {}));
        rig.add_pass(add_red("add", carried, 1).to(sum));
        rig.add_pass(blit("show", sum.previous(), out, |_| {}));
        assert_eq!([(); 4].map(|()| rig.red()), [0, 1, 2, 3]);
    });
}

#[test]
fn raw_compute_and_encoder_nodes_reach_what_they_declare() {
    each_variant(|rig| {
        let (out, [words, copy]) = (rig.out, ["words", "copy"].map(|name| rig.buffer(name, Buffer::of::<u32>(4))));
        let value = rig.uniform("value", 2u32);
        rig.add_fn("raw", move |d| {
            let source = "@group(0) @binding(0) var<storage, read_write> words: array<u32>; @group(0) @binding(1) var<uniform> value: u32;
                @compute @workgroup_size(1) fn main() { words[1] = value; }";
            let module = &d.device().create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) });
            let descriptor = wgpu::ComputePipelineDescriptor { label: None, layout: None, module, entry_point: None, compilation_options: Default::default(), cache: None };
            let pipeline = d.device().create_compute_pipeline(&descriptor);
            let layout = pipeline.get_bind_group_layout(0);
            d.raw_compute(Raw::new("compute").storage_write(words), move |_, pass, frame| {
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &frame.bind_group(&layout, &[frame.buffer(words)?.as_entire_binding(), frame.uniform(value)?])?, &[]);
                pass.dispatch_workgroups(1, 1, 1);
                Ok(())
            });
            d.raw_encoder(Raw::new("copy").copy_from(words).copy_to(copy), move |_, encoder, frame| {
                encoder.copy_buffer_to_buffer(frame.buffer(words)?, 0, frame.buffer(copy)?, 4, 12);
                Ok(())
            });
            Ok(())
        });
        rig.add_pass(show_words("show", copy).to(out));
        rig.expect("..g.");
        rig.set(value, 4);
        rig.expect("..b.");
    });
}

#[test]
fn a_node_cannot_reach_what_it_did_not_declare() {
    each_variant(|rig| {
        let secret = rig.color("secret");
        rig.add_fn("nosy", move |d| {
            d.raw_encoder(Raw::new("nosy").side_effect(), move |_, _, frame| Ok(frame.view(secret).map(drop)?));
            Ok(())
        });
        assert!(matches!(rig.expect_error(&["nosy", "secret", "declare"]), Error::Undeclared { .. }));
    });
}
