//! What the code reachable from an entry point does, beyond what naga's analysis tells.

use naga::{Block, Expression, Function, Span, Statement, TypeInner};

use crate::ir;

/// Each field holds the first place that does it.
#[derive(Default)]
pub(super) struct Effects {
    pub discards: Option<Span>,
    /// A loop that only a `discard` may end.
    pub discards_in_loop: Option<Span>,
    pub derivative: Option<Span>,
    /// Use of something that only wgpu's own compilation handles.
    pub exotic: Option<(Span, &'static str)>,
    /// The entry point's last `return`.
    pub returns: Span,
}

impl Effects {
    pub fn of(module: &naga::Module, entry: &Function) -> Self {
        let mut effects = Self::default();
        let functions = ir::reachable(module, entry);
        for function in &functions {
            ir::each_statement(&function.body, &mut |statement, span| effects.note(statement, span));
            for (handle, local) in function.local_variables.iter() {
                if matches!(module.types[local.ty].inner, TypeInner::RayQuery { .. }) {
                    effects.exotic.get_or_insert((function.local_variables.get_span(handle), "it uses ray queries"));
                }
            }
            let derivative = function.expressions.fetch_if(|it| matches!(it, Expression::Derivative { .. }));
            effects.derivative = effects.derivative.or(derivative.map(|it| function.expressions.get_span(it)));
        }
        ir::each_statement(&entry.body, &mut |statement, span| {
            if matches!(statement, Statement::Return { value: Some(_) }) {
                effects.returns = span;
            }
        });
        if effects.discards.is_some() {
            effects.discards_in_loop = discarding_loop(module, &functions);
        }
        effects
    }

    fn note(&mut self, statement: &Statement, span: Span) {
        let exotic = match statement {
            Statement::Kill => {
                self.discards.get_or_insert(span);
                None
            }
            Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. } => Some("it uses subgroup operations"),
            Statement::CooperativeStore { .. } => Some("it uses cooperative matrices"),
            other => crate::compat::exotic(other),
        };
        self.exotic = self.exotic.or(exotic.map(|why| (span, why)));
    }
}

fn discarding_loop(module: &naga::Module, functions: &[&Function]) -> Option<Span> {
    let discards = |block: &Block, callees: &[bool]| {
        let mut found = false;
        ir::each_statement(block, &mut |statement, _| match statement {
            Statement::Kill => found = true,
            Statement::Call { function, .. } => found |= callees[function.index()],
            _ => {}
        });
        found
    };
    // A function comes after those that it calls.
    let mut callees = Vec::new();
    for (_, function) in module.functions.iter() {
        callees.push(discards(&function.body, &callees));
    }
    let mut found = None;
    for function in functions {
        ir::each_statement(&function.body, &mut |statement, span| {
            if let Statement::Loop { body, continuing, .. } = statement
                && found.is_none()
                && (discards(body, &callees) || discards(continuing, &callees))
            {
                found = Some(span);
            }
        });
    }
    found
}
