//! The report as text.

use std::fmt;

use super::format_bytes;
use crate::{ExecutorType, Report, StepReport};

/// Writes one line, in which no control character of a name can act on a terminal.
fn line(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    for character in text.chars() {
        match character.is_control() {
            true => write!(f, "{}", character.escape_default())?,
            false => write!(f, "{character}")?,
        }
    }
    writeln!(f)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let running = self.nodes.len() - self.culled.len();
        let reused = self.nodes.iter().filter(|node| node.reused).count();
        write!(f, "{running} nodes in {} steps, {} culled", self.steps.len(), self.culled.len() - reused)?;
        if reused > 0 { writeln!(f, ", {reused} reused") } else { writeln!(f) }?;
        for (index, step) in self.steps.iter().enumerate() {
            self.write_step(f, index, step)?;
        }
        for node in &self.nodes {
            if let Some(reason) = &node.culled {
                line(f, &format!("{} {}: {reason}", if node.reused { "reused" } else { "culled" }, node.name))?;
            }
        }
        if !self.kept.is_empty() {
            let names: Vec<_> = self.kept.iter().map(|kept| &*kept.resource).collect();
            line(f, &format!("kept for reuse: {} in {}", format_bytes(self.memory.kept), names.join(", ")))?;
        }
        let (allocated, peak) = (format_bytes(self.memory.allocated), format_bytes(self.memory.peak_live));
        writeln!(f, "transient textures: {allocated} allocated, {peak} alive at the peak")?;
        writeln!(f, "modelled traffic: {} a frame", format_bytes(self.traffic))?;
        self.advice.iter().try_for_each(|advice| line(f, &format!("advice: {}", advice.text)))
    }
}

impl Report {
    fn write_step(&self, f: &mut fmt::Formatter<'_>, index: usize, step: &StepReport) -> fmt::Result {
        let mut title = format!("{index:>3} {:<7} ", step.kind);
        let mut nodes = step.node_ids.iter().map(|&id| &self.nodes[id]).peekable();
        while let Some(node) = nodes.next() {
            title += &node.name;
            title += match nodes.peek() {
                None => "",
                Some(_) if node.fused_into.is_some() => " + ",
                Some(next) if next.subpass != node.subpass => " > ",
                Some(_) => ", ",
            };
        }
        if step.executor == ExecutorType::Native {
            title += " [native]";
        }
        line(f, title.trim_end())?;
        let mut detail = |text: String| line(f, &format!("{:12}{text}", ""));
        if let Some(earlier) = step.apart_from {
            detail(format!("not merged with step {earlier}: {}", step.reason))?;
        }
        if let Some(reason) = &step.executor_reason {
            detail(format!("through wgpu: {reason}"))?;
        }
        for added in &step.added {
            detail(format!("added {added}"))?;
        }
        for one in &step.attachments {
            let stencil = one.stencil.map_or(String::new(), |(load, store)| format!(", stencil {load} and {store}"));
            let resolve = if one.resolve { ", resolve" } else { "" };
            let memoryless = if one.memoryless { ", memoryless" } else { "" };
            let (name, load, store, reason) = (&one.resource, one.load, one.store, &one.store_reason);
            detail(format!("{name}: {load}, {store}{stencil}{resolve}{memoryless} ({reason})"))?;
        }
        for node in step.node_ids.iter().map(|&id| &self.nodes[id]) {
            if let Some(cause) = &node.ran_because {
                detail(format!("{} ran: {cause}", node.name))?;
            }
            if let Some(reason) = &node.not_fused {
                detail(format!("{} is not fused: {reason}", node.name))?;
            }
            if let Some(reason) = &node.not_compute {
                detail(format!("{} does not run as compute: {reason}", node.name))?;
            }
        }
        Ok(())
    }
}
