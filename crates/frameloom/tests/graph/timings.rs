//! Times of steps and nodes.

use std::time::Duration;

use crate::support::*;

#[test]
fn only_what_ran_has_a_time() {
    let gpu = Gpu::best();
    assert!(
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES)
    );
    each_variant_on(&gpu, |rig| {
        let (out, [unread, scene]) = (rig.out, ["unread", "scene"].map(|name| rig.color(name)));
        let kept = rig.texture("kept", color().persistent());
        rig.add_pass(fill("culled", RED).to(unread));
        let skipped = rig.add_pass(fill("skipped", RED).to(kept).skippable());
        rig[skipped].set_skipped(true);
        rig.add_pass(fill("fused", RED).to(scene));
        rig.add_pass(effect("into", scene, "C").to(out));
        rig.paint(Draw::new("merged").color(out), GREEN, 0..1, 0.0);
        rig.add_fn("empty", |d| {
            d.raw_compute(Raw::new("empty").side_effect(), |_, _, _| Ok(()));
            Ok(())
        });
        rig.frame();
        assert!(rig.timings().is_none());
        let untimed = rig.plan_revision();
        rig.settings_mut().timings = true;
        rig.expect("grrr");
        assert_eq!(rig.plan_revision(), untimed);

        let timings = rig.timings().unwrap();
        let jobs = timings.steps.iter().flat_map(|step| &step.jobs);
        let named = |job: &JobTiming| job.nodes.iter().map(|node| &*node.2).collect::<Vec<_>>().join("+");
        for job in jobs.clone() {
            let ran = named(job) != "skipped";
            assert_eq!(job.cpu.is_some(), ran);
            assert!(job.gpu.is_some() == ran || named(job) == "empty", "{job:?}");
            assert!(job.gpu.unwrap_or_default() <= timings.gpu.unwrap());
        }
        assert!(timings.frame == 1 && timings.gpu.unwrap() < Duration::from_secs(3600));
        let mut names: Vec<_> = jobs.map(named).collect();
        names.sort();
        rig.plan_is(|_| assert_eq!(names, ["empty", "fused+into", "merged", "skipped"]));
    });
}

#[test]
fn a_long_frame_of_raw_and_described_steps_is_timed_whole_and_no_time_counts_twice() {
    each_variant_on(&Gpu::best(), |rig| {
        rig.settings_mut().timings = true;
        for index in 0..70 {
            let kept = rig.texture(&format!("kept {index}"), color().persistent());
            match index % 3 {
                0 => _ = rig.add_raw_render(Raw::new("raw").color(kept.clear()), |_, _| Ok(())),
                _ => _ = rig.add_pass(fill("fill", RED).to(kept)),
            }
        }
        for _ in 0..2 {
            rig.frame();
            rig.gpu.wait();
            let timings = rig.timings().unwrap();
            let times: Option<Vec<_>> = timings.steps.iter().map(|step| step.gpu).collect();
            assert_eq!(times.as_ref().map(Vec::len), Some(70), "{timings:?}");
            assert!(times.unwrap().iter().sum::<Duration>() <= timings.gpu.unwrap(), "{timings:?}");
        }
    });
}

#[test]
fn a_device_without_timestamps_gives_cpu_times_alone() {
    each_variant(|rig| {
        let out = rig.out;
        rig.settings_mut().timings = true;
        rig.add_pass(fill("fill", RED).to(out));
        rig.frame();
        let timings = rig.timings().unwrap();
        assert!(timings.gpu.is_none() && timings.steps[0].gpu.is_none() && timings.steps[0].cpu.is_some());
    });
}
