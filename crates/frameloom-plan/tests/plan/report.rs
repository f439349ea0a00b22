//! The report's figures and forms.

use crate::{subpasses::deferred, support::*};

const TEXTURE: u64 = 64 * 64 * 4;

#[test]
fn traffic_counts_attachments_once_a_step_and_bindings_once_a_node() {
    let mut scene = Scene::new();
    let (msaa, z) = (scene.multisampled("msaa", Rgba8Unorm), scene.multisampled("z", Depth32Float));
    scene.draw("opaque", &[(msaa, color(CLEAR)), (z, depth(CLEAR))]);
    scene.draw("glass", &[(msaa, color(KEEP)), (z, TEST)]);
    scene.show(&[msaa, msaa]);
    let textures = |scene: &Scene| scene.report().steps.iter().map(|step| step.traffic / TEXTURE).collect::<Vec<_>>();
    assert_eq!(textures(&scene), [1, 2]);
    scene.optimizations = Optimizations::NONE;
    assert_eq!(textures(&scene), [4 + 4, 4 + 4 + 4 + 1, 2]);
    let memory = scene.report().memory;
    assert_eq!([memory.allocated, memory.peak_live], [9 * TEXTURE; 2]);
}

#[test]
fn json_has_the_steps_the_figures_and_the_reasons() {
    let json: serde_json::Value = serde_json::from_str(&deferred("z").report().to_json()).unwrap();
    let chain = &json["steps"][3];
    assert_eq!(chain["kind"], "render");
    assert_eq!(chain["nodes"], serde_json::json!(["gbuffer", "lighting", "glass"]));
    assert_eq!((&chain["subpasses"], &chain["executor"]), (&2.into(), &"native".into()));
    assert_eq!(chain["attachments"][1]["memoryless"], true);
    assert_eq!(chain["attachments"][3]["store_reason"], "show samples hdr");
    assert_eq!(chain["attachments"][3]["load"], "dont_care");
    assert_eq!(json["resources"][0]["uses"][0]["aspect"], "all");
    assert_eq!(json["memory"]["peak_live"], 4 * TEXTURE);
    assert!(json["planning_us"].is_f64() && json["traffic"].is_u64() && json["culled"].is_array());
}

#[test]
fn each_use_has_its_step_its_version_and_its_place() {
    let report = deferred("z").report();
    let uses = |name: &str| {
        let uses = &report.resources.iter().find(|resource| resource.name == name).unwrap().uses;
        uses.iter().map(|used| (used.step, used.version, used.writes, used.place.as_str())).collect::<Vec<_>>()
    };
    assert_eq!(uses("albedo"), [(3, 1, true, "memory"), (3, 1, false, "tile")]);
    assert_eq!(uses("hdr"), [(3, 1, true, "memory"), (3, 2, true, "memory"), (4, 2, false, "memory")]);
}

#[test]
fn a_step_is_kept_apart_from_the_clear_that_was_added_for_it_not_from_itself() {
    let mut scene = Scene::new();
    let ([mask], output) = (scene.textures(["mask"]), scene.output());
    scene.draw("mark", &[(output, color(CLEAR)), (mask, storage(KEEP))]);
    assert_eq!(scene.steps(), ["(render)", "mark"]);
    assert_eq!(scene.report().steps[1].apart_from, Some(0));
}

#[test]
fn names_stay_text_in_every_form() {
    let mut scene = Scene::new();
    let name = "a\"] -> <b>&lt;\\N\n\u{1b}[2J";
    let output = scene.kept(name, Rgba8Unorm, IMPORT);
    scene.draw(name, &[(output, color(CLEAR))]);
    let report = scene.report();
    let json: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!(json["steps"][0]["nodes"][0], name);
    assert!(report.to_dot().contains(r#"n0 [shape=box, label="a\"] -> <b>&amp;lt;\\N\\n\\u{1b}[2J"];"#));
    assert!(report.to_string().contains(r#"  0 render  a"] -> <b>&lt;\N\n\u{1b}[2J"#));
}

#[test]
fn optimizations_parse_from_what_they_print() {
    for one in Optimizations::ALL.iter() {
        for chosen in [Optimizations::ALL.without(one), Optimizations::NONE.with(one), Optimizations::NONE] {
            assert_eq!(chosen.to_string().parse(), Ok(chosen));
        }
        assert_eq!(Vec::from_iter(Optimizations::NONE.with(one).iter()), [one]);
        assert!(!Optimizations::ALL.without(one).contains(one));
    }
    assert!("cull,fast".parse::<Optimizations>().unwrap_err().contains("\"fast\": use all, none or some of cull,"));
}
