//! Shaders as naga's IR, SPIR-V, GLSL and WESL.

use frameloom::wgpu::naga;

use crate::support::*;

const TINT: &str = "struct V { @builtin(position) p: vec4f, @location(0) uv: vec2f }
    struct Params { @size(16) unused: f32, tint: vec4f }
    @group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var linear: sampler;
    @group(1) @binding(2) var<uniform> params: Params;
    @vertex fn vs(@builtin(vertex_index) i: u32) -> V {
        let uv = vec2f(f32((i << 1u) & 2u), f32(i & 2u));
        return V(vec4f(uv * vec2f(2, -2) + vec2f(-1, 1), 0, 1), uv);
    }
    @fragment fn fs2(v: V) -> @location(0) vec4f { return textureSample(source, linear, v.uv) + params.tint * step(0.5, v.uv.x); }";

/// Runs an effect between two WGSL ones. It is given a red source, and must fuse with both.
fn expect_between(rig: &mut Rig, columns: &str, middle: impl FnOnce(TextureHandle) -> Pixel) {
    let (out, scene) = (rig.out, rig.color("scene"));
    rig.add_pass(fill("red", RED).to(scene));
    rig.add_pass(middle(scene).to(scene));
    rig.add_pass(effect("show", scene, "C").to(out));
    rig.expect(columns);
    rig.plan_is(|plan| assert_eq!(plan.steps[0].fused[0].len(), 3));
}

fn tint(shader: &Shader, source: TextureHandle) -> Pixel {
    Pixel::new("tint", shader.clone())
        .bind("source", source)
        .bind("linear", Sampler::LINEAR)
        .uniform("params", [BLUE, GREEN])
}

#[cfg(any(feature = "spirv", feature = "glsl", feature = "wesl"))]
fn error_of(shader: Shader) -> (String, usize, String) {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let pixel = Pixel::new("broken", shader).to(rig.out);
    rig.add_pass(pixel);
    match rig.expect_error(&["broken"]) {
        Error::Shader { file, line, cause, .. } => (file, line, cause),
        other => panic!("{other}"),
    }
}

#[test]
fn ir_runs_and_fuses_with_its_constants() {
    let source = TINT.replace("params.tint", "params.tint * gain") + "@id(4) override gain = 0.0;";
    let mut module = naga::front::wgsl::parse_str(&source).unwrap();
    module.overrides.iter_mut().for_each(|(_, constant)| constant.name = None);
    let shader = Shader::naga("tint", module).constant("4", 1);
    each_variant(|rig| expect_between(rig, "rryy", |source| tint(&shader, source)));
}

#[test]
fn ir_cannot_be_joined_with_text() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let pixel = Pixel::new("joined", Shader::naga("ir", naga::Module::default()).and(fragment("", "p"))).to(rig.out);
    rig.add_pass(pixel);
    rig.expect_error(&["joined", "`and` joins texts"]);
}

#[cfg(feature = "spirv")]
mod spirv {
    use super::*;

    fn compile(source: &str, flags: naga::back::spv::WriterFlags) -> Vec<u8> {
        let module = naga::front::wgsl::parse_str(source).unwrap();
        let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
        let options = naga::back::spv::Options { flags, ..Default::default() };
        bytemuck::cast_slice(&naga::back::spv::write_vec(&module, &info, &options, None).unwrap()).to_vec()
    }

    #[test]
    fn it_runs_and_fuses_by_the_names_that_it_has_kept() {
        let shader = Shader::spirv("tint.spv", compile(TINT, naga::back::spv::WriterFlags::DEBUG));
        each_variant(|rig| expect_between(rig, "rryy", |source| tint(&shader, source)));
    }

    #[test]
    fn without_names_it_is_bound_by_number_and_still_fuses() {
        let shader = Shader::spirv("tint.spv", compile(TINT, naga::back::spv::WriterFlags::empty()));
        each_variant(|rig| {
            let params = rig.uniform("params", [BLUE, GREEN]);
            let pixel = Pixel::new("tint", shader.clone()).bind_at(0, 1, Sampler::LINEAR).bind_at(1, 2, params);
            expect_between(rig, "rryy", |source| pixel.bind_at(0, 0, source));
        });
    }

    #[test]
    fn bytes_that_are_no_module_are_an_error() {
        let whole = compile(TINT, naga::back::spv::WriterFlags::empty());
        for bytes in [&whole[..whole.len() / 8 * 4], &whole[..7], b"this is no SPIR-V module", &[]] {
            assert_eq!(error_of(Shader::spirv("bad.spv", bytes.to_vec())).0, "bad.spv");
        }
    }
}

#[cfg(feature = "glsl")]
mod glsl {
    use super::*;

    const VERTEX: &str = "#version 450
        layout(location = 0) out vec2 uv;
        void main() {
            uv = vec2((gl_VertexIndex << 1) & 2, gl_VertexIndex & 2);
            gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
        }";

    fn pixel(channels: &str, source: TextureHandle) -> Pixel {
        let shader = glsl!(Fragment, "shaders/tint.frag").define("CHANNELS", channels);
        Pixel::new("tint", shader).bind("source", source).bind("linear", Sampler::LINEAR).uniform("Params", GREEN)
    }

    #[test]
    fn it_runs_and_fuses_with_the_graphs_vertex_stage_or_its_own() {
        let vertex = Shader::glsl("fullscreen.vert", naga::ShaderStage::Vertex, VERTEX);
        each_variant(|rig| expect_between(rig, "yyyy", |source| pixel("rgba", source)));
        each_variant(|rig| expect_between(rig, "cccc", |source| pixel("brga", source).vertex_shader(vertex.clone())));
    }

    #[test]
    fn a_compute_stage_runs() {
        let source = "#version 450
            layout(local_size_x = 4) in;
            layout(set = 0, binding = 0) buffer Words { uint words[]; };
            void main() { words[gl_LocalInvocationIndex] = gl_LocalInvocationIndex + 1; }";
        each_variant(|rig| {
            let (out, words) = (rig.out, rig.buffer("words", Buffer::new(16)));
            rig.add_pass(
                Dispatch::new("count", Shader::glsl("count.comp", naga::ShaderStage::Compute, source))
                    .bind("Words", words),
            );
            rig.add_pass(show_words("show", words).to(out));
            rig.expect("rgyb");
        });
    }

    #[test]
    fn an_error_names_the_file_and_line() {
        let (file, line, cause) = error_of(glsl!(Fragment, "shaders/tint.frag"));
        assert_eq!((&*file, line), ("shaders/tint.frag", 16), "{cause}");
    }
}

#[cfg(feature = "wesl")]
mod wesl {
    use super::*;

    const ROOT: &str = include_str!("shaders/tint.wesl");
    const COLOR: &str = include_str!("shaders/util/color.wesl");

    fn package(root: String, color: String) -> Shader {
        Shader::wesl("tint.wesl", root).and(Shader::wesl("util/color.wesl", color))
    }

    #[test]
    fn imported_bindings_and_constants_keep_their_names_and_flags_choose_code() {
        let shader = wesl!("shaders", "tint.wesl", "util/color.wesl").constant("gain", 1);
        for (swap, columns) in [(false, "yyyy"), (true, "cccc")] {
            let pixel = Pixel::new("tint", shader.clone().define("SWAP", swap)).uniform("tint", GREEN);
            each_variant(|rig| expect_between(rig, columns, |source| pixel.clone().bind("source", source)));
        }
    }

    #[test]
    fn bindings_of_one_name_go_by_their_paths() {
        let root = ROOT.replace("* gain", "+ other::blue::tint");
        let blue = Shader::wesl("other::blue", "@group(0) @binding(2) var<uniform> tint: vec4f;");
        let pixel = Pixel::new("tint", package(root, COLOR.into()).and(blue));
        let pixel = pixel.uniform("package::util::color::tint", GREEN).uniform("other::blue::tint", BLUE);
        each_variant(|rig| expect_between(rig, "wwww", |source| pixel.clone().bind("source", source)));
    }

    #[test]
    fn errors_are_in_the_users_file_under_the_users_names() {
        for (from, to, file, line, word) in [
            ("color + tint;", "color + ;", "util/color.wesl", 6, "unexpected"),
            ("color + tint;", "color + tnit;", "util/color.wesl", 6, "tnit"),
            ("color + tint;", "tint.x;", "util/color.wesl", 6, "f32"),
            ("color = color.brga;", "color = tinted(1u);", "tint.wesl", 9, "u32"),
            ("return color;", "return color.xyzq;", "tint.wesl", 11, "xyzq"),
            ("util::color::", "util::colour::", "tint.wesl", 1, "package::util::colour"),
            ("fn tinted", "fn shaded", "tint.wesl", 1, "tinted"),
        ] {
            let found = error_of(package(ROOT.replace(from, to), COLOR.replace(from, to)).define("SWAP", true));
            assert!((&*found.0, found.1) == (file, line) && found.2.contains(word), "{to}: {found:?}");
            assert!(!found.2.contains("package_"), "{found:?}");
        }
    }

    #[test]
    #[cfg(feature = "hot-reload")]
    fn an_edit_to_an_imported_file_is_reloaded_or_refused() {
        let folder: &str = format!("{}/wesl-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id()).leak();
        std::fs::create_dir_all(format!("{folder}/util")).unwrap();
        // What `wesl!` expands to, for files that the test may change.
        let [root, color] = [("tint.wesl", ROOT), ("util/color.wesl", COLOR)].map(|(path, text)| {
            std::fs::write(format!("{folder}/{path}"), text).unwrap();
            Shader::wesl(path, text).included_at(path, folder, "main.rs")
        });
        let gpu = Gpu::new();
        let mut rig = Rig::new(&gpu);
        rig.watch_shaders().unwrap();
        let pixel = Pixel::new("tint", root.and(color).constant("gain", 1)).uniform("tint", GREEN);
        expect_between(&mut rig, "yyyy", |source| pixel.bind("source", source));
        let file = format!("{folder}/util/color.wesl");
        assert_eq!(
            crate::hot_reload::edit(&mut rig, &file, COLOR.replace("color + tint", "tint")),
            ("gggg".into(), String::new())
        );
        let (columns, failure) = crate::hot_reload::edit(&mut rig, &file, COLOR.replace("color + tint", "tint.xy"));
        assert!(columns == "gggg" && failure.contains("util/color.wesl:6"), "{failure}");
        std::fs::remove_dir_all(folder).unwrap();
    }
}
