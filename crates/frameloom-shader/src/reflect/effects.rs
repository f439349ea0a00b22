//! What the code reachable from an entry point does, beyond what naga's analysis tells.

use naga::{Function, Statement, TypeInner};

use crate::ir;

#[derive(Default)]
pub(super) struct Effects {
    pub discards: bool,
    /// Use of something that only wgpu's own compilation of the untouched source handles.
    pub exotic: Option<&'static str>,
    /// WGSL has no name for these types, so such a variable cannot be written back as text.
    pub stores_builtin_struct: bool,
}

impl Effects {
    pub fn of(module: &naga::Module, entry: &Function) -> Self {
        let mut effects = Self::default();
        for function in ir::reachable(module, entry) {
            ir::each_statement(&function.body, &mut |statement| effects.note(statement));
            for (_, local) in function.local_variables.iter() {
                effects.stores_builtin_struct |= ir::is_predeclared(module, local.ty);
                if matches!(module.types[local.ty].inner, TypeInner::RayQuery { .. }) {
                    effects.exotic = Some("it uses ray queries");
                }
            }
        }
        effects
    }

    fn note(&mut self, statement: &Statement) {
        match statement {
            Statement::Kill => self.discards = true,
            Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. } => self.exotic = Some("it uses subgroup operations"),
            Statement::CooperativeStore { .. } => self.exotic = Some("it uses cooperative matrices"),
            other => self.exotic = crate::compat::exotic(other).or(self.exotic),
        }
    }
}
