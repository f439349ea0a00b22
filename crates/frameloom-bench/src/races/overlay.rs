//! CPU time of a frame with the overlay open, beside the same frame with it closed. The timings that it starts count.

use anyhow::Result;
use frameloom_inspect::{
    Overlay,
    egui::{Event, RawInput, pos2},
};

use super::{Bench, Row, Target};
use crate::{
    frames::{Setup, Stage},
    timing::{self, Contender, Field},
};

const CLOSED: &str = "closed";
const STILL: &str = "open";
const BESIDE: &str = "open, pointer moving beside it";
const POINTING: &str = "open, pointer moving over it";

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, spec) in bench.files.iter().cloned().chain([bench.random_frame(0)]) {
        for &executor in &bench.executors {
            let mut field: Field = Vec::new();
            for contender in [CLOSED, STILL, BESIDE, POINTING] {
                let stage = Stage::new(&bench.device, &spec, Setup::on(executor), bench.file_size())?;
                field.push((contender, with_overlay(stage, contender)));
            }
            let (standings, case) =
                (bench.cpu(&mut field)?, format!("overlay on {name}, {}, CPU", executor.contender()));
            for open in [STILL, BESIDE, POINTING] {
                rows.push(standings.row(&case, open, &[CLOSED], Target::Within(500.0))?);
            }
        }
    }
    Ok(rows)
}

/// Their pictures differ, so they offer no result to compare.
fn with_overlay(mut stage: Stage, contender: &'static str) -> Box<dyn Contender> {
    let mut overlay = Overlay::new(&mut stage.graph);
    overlay.open = contender != CLOSED;
    timing::contender(&stage.graph.device().clone(), [], move |number, clock| {
        // Over the timeline, egui runs in every frame.
        let left = if contender == BESIDE { 1500.0 } else { 230.0 };
        let pointer = Event::PointerMoved(pos2(left + (number * 7 % 300) as f32, 270.0 + (number % 50) as f32));
        let events = Vec::from_iter([BESIDE, POINTING].contains(&contender).then_some(pointer));
        overlay.update(&mut stage.graph, RawInput { events, ..Default::default() });
        stage.frame(number, clock)
    })
}
