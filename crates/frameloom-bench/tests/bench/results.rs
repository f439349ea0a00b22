use frameloom_bench::{
    by_hand,
    races::{Row, Target, chart},
    snapshot::Object,
    timing::{self, Effort, Field, Sample},
    workload::Workload,
};
use frameloom_testing::Gpu;

fn row(case: &str, target: Target) -> Row {
    Row::new(case, Sample::exact("ours", 10.0), target).against(Sample::exact("rival", 8.0))
}

#[test]
fn a_target_is_met_only_on_its_side() {
    for (met, missed) in [
        (Target::Better(0.8), Target::Better(0.9)),
        (Target::AtMost(1.3), Target::AtMost(1.2)),
        (Target::Within(2.0), Target::Within(1.0)),
        (Target::Under(10.0), Target::Under(9.0)),
    ] {
        assert_eq!([row("", met).is_met(), row("", missed).is_met()], [Some(true), Some(false)]);
    }
}

#[test]
fn a_file_name_stays_text_in_the_chart() {
    assert!(chart("a&b", [&row("<script>", Target::None)]).contains("&lt;script&gt;"));
}

#[test]
fn a_contender_with_another_result_fails_the_race() {
    let gpu = Gpu::best();
    for workload in Workload::ALL {
        let mut field: Field = workload.field(&gpu.device, 3).unwrap();
        Effort::QUICK.race(&gpu.device, &mut field, None).unwrap();
        let blank = by_hand::view(&gpu.device, wgpu::TextureFormat::Rgba8Unorm, [64, 64]).texture().clone();
        field.push(("idle", timing::contender(&gpu.device, [Object::Texture(blank)], |_, _| Ok(()))));
        let error = Effort::QUICK.race(&gpu.device, &mut field, None).unwrap_err();
        assert!(error.to_string().contains("idle disagrees"), "{error:#}");
    }
}
