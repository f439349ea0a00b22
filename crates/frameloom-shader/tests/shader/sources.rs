//! Several files as one shader, and where errors and reasons point.

use frameloom_shader::{FULLSCREEN_WGSL, File, Module, Options, ShaderError};
use wgpu::Features;

use crate::{binding, fragment, parse};

fn join(first: &str, second: &str, features: Features) -> Result<Module, ShaderError> {
    let files = [File { name: "first.wgsl", text: first }, File { name: "second.wgsl", text: second }];
    Module::from_wgsl(&files, &Options { features, ..Options::default() })
}

const DIRECTIVES: &str = "\u{feff}// enable nothing;\r\n/* a /* nested; */ one */ enable /* ; */ f16;\r\ndiagnostic(off, derivative_uniformity);";

#[test]
fn errors_are_one_line_and_name_the_file_and_line() {
    for (first, second, file, line) in [
        ("\u{feff}fn f() {\r\n let a = missing;\r\n}", DIRECTIVES, "first.wgsl", 2),
        ("\n\n", "@group(0) @binding(0)\r\nvar<uniform> flag: bool;", "second.wgsl", 2),
        ("const a = 1;", &format!("{DIRECTIVES} const b = 1h;\nconst c = missing;"), "second.wgsl", 4),
        ("const a = 1;", "\nenable nonsense;", "second.wgsl", 2),
    ] {
        let error = join(first, second, Features::all()).unwrap_err();
        assert!(!error.message.contains('\n'));
        assert_eq!(error.place, Some((file.into(), line)), "{error}");
    }
    assert_eq!(parse(&format!("\u{feff}{FULLSCREEN_WGSL}")).wgsl().unwrap(), FULLSCREEN_WGSL);
}

#[test]
fn a_missing_feature_is_named_and_no_other() {
    let red = "@fragment fn main() -> @location(0) vec4f";
    for (source, named) in [
        (DIRECTIVES.to_owned(), &["SHADER_F16"][..]),
        (
            format!("enable f16; var<immediate> i: f32; {red} {{ return vec4f(f32(f16(i))); }}"),
            &["IMMEDIATES", "SHADER_F16"],
        ),
        (format!("{red} {{ return subgroupAdd(vec4f()); }}"), &["SUBGROUP"]),
    ] {
        let message = join("const a = 1;", &source, Features::empty()).unwrap_err().message;
        assert!(named.iter().all(|name| message.contains(&format!("`Features::{name}`"))), "{message}");
        assert_eq!(message.matches("Features::").count(), named.len(), "{message}");
        join("const a = 1;", &source, Features::all()).unwrap();
    }
}

#[test]
fn what_stands_in_the_way_of_fusion_is_named_by_file_and_line() {
    let helper =
        "@group(0) @binding(0) var t: texture_2d<f32>;\nfn corner() -> vec4f {\n return textureLoad(t, vec2i(), 0);\n}";
    let main = "@fragment fn main() -> @location(0) vec4f {\n loop { discard; }\n return corner();\n}";
    let module =
        join(helper, &main.replace("discard;", "if corner().x > 0 { break; } discard;"), Features::all()).unwrap();
    assert!(binding(&module, "t").own_pixel.unwrap_err().ends_with("at first.wgsl:3"));
    assert_eq!(fragment(&module).not_producer.as_deref(), Some("it discards inside a loop, at second.wgsl:2"));
}
