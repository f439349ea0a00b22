//! The optimised forms of shaders that naga, wgpu or the driver has refused.

use frameloom_plan::Name;

use super::StageRef;

/// A form other than its own that a node's fragment shader may run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Folded into its reader.
    Fused,
    /// With subpass inputs.
    Subpass,
    /// As part of a compute shader.
    Compute,
}

struct Refusal {
    node: Name,
    /// Of the shader, so that an edited one gets its own chance.
    fingerprint: u64,
    form: Form,
    reason: Name,
    revision: u64,
}

/// In the order in which they were refused. There are seldom any.
#[derive(Default)]
pub(crate) struct Declined {
    refusals: Vec<Refusal>,
    revisions: u64,
}

impl Declined {
    pub fn insert(&mut self, node: &Name, fragment: &StageRef, form: Form, reason: Name) {
        if self.reason(node, fragment, form).is_none() {
            self.revisions += 1;
            let (node, fingerprint) = (node.clone(), fragment.compiled.fingerprint);
            self.refusals.push(Refusal { node, fingerprint, form, reason, revision: self.revisions });
        }
    }

    pub fn reason(&self, node: &Name, fragment: &StageRef, form: Form) -> Option<&Name> {
        let wanted = (node, fragment.compiled.fingerprint, form);
        self.refusals.iter().find(|it| (&it.node, it.fingerprint, it.form) == wanted).map(|it| &it.reason)
    }

    /// Equal for equal contents, and 0 for none.
    pub fn revision(&self) -> u64 {
        self.refusals.last().map_or(0, |refusal| refusal.revision)
    }

    /// Forgets what came after a revision.
    pub fn roll_back(&mut self, revision: u64) {
        self.refusals.retain(|refusal| refusal.revision <= revision);
    }
}
