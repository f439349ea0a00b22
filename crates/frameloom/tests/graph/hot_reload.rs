//! Shader files that change while the graph runs.

use std::time::{Duration, Instant};

use crate::support::*;

fn source(value: &str) -> String {
    format!("@fragment fn main() -> @location(0) vec4f {{\n    return {value};\n}}")
}

/// Saves as editors do, and renders until the picture changes or a failure is reported. Gives both.
pub fn edit(rig: &mut Rig, file: &str, text: String) -> (String, String) {
    let (before, deadline) = (rig.columns(&rig.target), Instant::now() + Duration::from_secs(60));
    std::fs::write(format!("{file}.new"), text).unwrap();
    std::fs::rename(format!("{file}.new"), file).unwrap();
    loop {
        rig.frame();
        let (columns, failures) = (rig.columns(&rig.target), rig.take_failures());
        if columns != before || !failures.is_empty() || Instant::now() > deadline {
            return (columns, failures.iter().map(Error::to_string).collect());
        }
    }
}

#[test]
fn an_edit_reaches_a_fused_shader_and_a_broken_one_keeps_the_last_good() {
    each_variant(|rig| {
        let folder = format!("{}/reload-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
        let file = format!("{folder}/sky.wgsl");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(&file, source("vec4f(1, 0, 0, 1)")).unwrap();
        // What `wgsl!` expands to, for a file that the test may change.
        let shader = Shader::included("sky.wgsl", source("vec4f(1, 0, 0, 1)").leak(), folder.clone().leak(), "main.rs");
        let (out, sky) = (rig.out, rig.color("sky"));
        rig.watch_shaders().unwrap();
        rig.add_pass(Pixel::new("sky", shader).to(sky));
        rig.add_pass(effect("show", sky, "C").to(out));
        rig.expect("rrrr");

        let mut edit = |text| edit(rig, &file, text);
        assert_eq!(
            edit(format!("\u{feff}{}", source("vec4f(0, 1, 0, 1)").replace('\n', "\r\n"))),
            ("gggg".into(), String::new())
        );
        let (columns, failure) = edit(source("typo"));
        assert!(columns == "gggg" && failure.contains("sky.wgsl:2") && failure.contains("typo"), "{failure}");
        let (columns, failure) = edit(format!("@group(0) @binding(0) var<uniform> extra: vec4f; {}", source("extra")));
        assert!(columns == "gggg" && failure.contains("extra"), "{failure}");
        assert_eq!(edit(source("vec4f(0, 0, 1, 1)")), ("bbbb".into(), String::new()));
        rig.plan_is(|plan| assert_eq!(plan.steps[0].fused, [["sky", "show"]]));
        std::fs::remove_dir_all(folder).unwrap();
    });
}

#[test]
fn the_old_shader_runs_while_an_edit_is_compiled() {
    each_variant(|rig| {
        let folder = format!("{}/reload-late-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
        let file = format!("{folder}/sky.wgsl");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(&file, source("vec4f(1, 0, 0, 1)")).unwrap();
        let shader = Shader::included("sky.wgsl", source("vec4f(1, 0, 0, 1)").leak(), folder.clone().leak(), "main.rs");
        let (pool, out, sky) = (crate::background::Pool::of(rig), rig.out, rig.color("sky"));
        rig.watch_shaders().unwrap();
        rig.add_pass(Pixel::new("sky", shader).to(sky));
        rig.add_pass(effect("show", sky, "C").to(out));
        rig.expect("rrrr");
        pool.settle(rig);

        let mut edit = |value: &str, before: &str| {
            std::fs::write(format!("{file}.new"), source(value)).unwrap();
            std::fs::rename(format!("{file}.new"), &file).unwrap();
            let deadline = Instant::now() + Duration::from_secs(60);
            while rig.pending().is_empty() && Instant::now() < deadline {
                rig.expect(before);
            }
            (0..12).for_each(|_| rig.expect(before));
            let mut pictures = pool.settle(rig);
            pictures.dedup();
            (pictures, rig.take_failures().len())
        };
        // The first is the frame after the parse, which finds that it has no pipeline yet.
        assert_eq!(edit("vec4f(0, 1, 0, 1)", "rrrr"), (vec!["rrrr".into(), "gggg".into()], 0));
        assert_eq!(edit("typo", "gggg"), (vec!["gggg".into()], 1));
        assert_eq!(edit("vec4f(0, 0, 1, 1)", "gggg"), (vec!["gggg".into(), "bbbb".into()], 0));
        rig.plan_is(|plan| assert_eq!(plan.steps[0].fused, [["sky", "show"]]));
        std::fs::remove_dir_all(folder).unwrap();
    });
}
