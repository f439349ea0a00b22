//! The report as a Graphviz graph.

use std::collections::BTreeSet;

use crate::{PlaceType, Report};

/// Lines as one quoted label, in which nothing of a name is markup.
fn label(lines: &[&str]) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '&' => "&amp;".to_owned(),
        _ if character.is_control() => character.escape_default().to_string().replace('\\', "\\\\"),
        _ => character.to_string(),
    };
    let lines: Vec<String> = lines.iter().map(|line| line.chars().map(escape).collect()).collect();
    format!("\"{}\"", lines.join("\\n"))
}

impl Report {
    /// The report for Graphviz: a box for each node, a cluster for each step, an ellipse for each version.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph frame {\n  rankdir=LR;\n  node [fontname=\"sans-serif\"];\n");
        for (index, step) in self.steps.iter().enumerate() {
            let title = label(&[&format!("{index}: {} ({})", step.kind, step.executor)]);
            dot += &format!(
                "  subgraph cluster_{index} {{\n    label={title};\n    tooltip={};\n",
                label(&[&step.reason])
            );
            for (&id, name) in step.node_ids.iter().zip(&step.nodes) {
                dot += &format!("    n{id} [shape=box, label={}];\n", label(&[name]));
            }
            if step.node_ids.is_empty() {
                let added: Vec<&str> = step.added.iter().map(String::as_str).collect();
                dot += &format!("    s{index} [shape=plaintext, label={}];\n", label(&added));
            }
            dot += "  }\n";
        }
        for (id, node) in self.nodes.iter().enumerate() {
            if let Some(reason) = &node.culled {
                let text = label(&[&node.name, &format!("culled: {reason}")]);
                dot += &format!("  n{id} [shape=box, style=dashed, color=gray, label={text}];\n");
            }
        }
        for (id, resource) in self.resources.iter().enumerate() {
            let mut versions = BTreeSet::new();
            for used in resource.uses.iter().filter(|used| used.place != PlaceType::Fallback) {
                let style = if used.place == PlaceType::Memory { "solid" } else { "dashed" };
                if used.reads {
                    // Culled writers leave gaps in the numbers.
                    let seen = used.version - usize::from(used.writes);
                    let seen = versions.range(..=seen).next_back().copied().unwrap_or(0);
                    versions.insert(seen);
                    dot += &format!("  r{id}v{seen} -> n{} [style={style}];\n", used.node);
                }
                if used.writes {
                    versions.insert(used.version);
                    dot += &format!("  n{} -> r{id}v{} [style={style}];\n", used.node, used.version);
                }
            }
            for version in versions {
                let text = label(&[&format!("{} v{version}", resource.name), &resource.shape.text]);
                dot += &format!("  r{id}v{version} [label={text}];\n");
            }
        }
        dot + "}\n"
    }
}
