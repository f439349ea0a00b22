//! Random frames as a proptest strategy, which shrinks a frame by taking one thing away at a time.

use std::fmt;

use proptest::{
    prelude::any,
    strategy::{NewTree, Strategy, ValueTree},
    test_runner::TestRunner,
};

use super::generate;
use crate::frames::{Lifetime, Spec};

/// A frame, and the seed of its sizes, skips and settings.
#[derive(Clone)]
pub struct Case {
    /// The frame.
    pub spec: Spec,
    /// What else is random.
    pub seed: u64,
    /// Whether it has been shrunk, and so may have become invalid.
    pub shrunk: bool,
}

/// Prints it as a frame file.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut spec = self.spec.clone();
        let is_used = |name| self.spec.passes.iter().flat_map(|pass| &pass.accesses).any(|used| used.resource == name);
        spec.resources.retain(|resource| resource.is_output() || is_used(resource.name.clone()));
        f.write_str(&spec.to_json())
    }
}

#[derive(Debug)]
pub(super) struct Cases {
    pub gl: bool,
}

impl Strategy for Cases {
    type Tree = Shrinker;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let (seed, passes) = (any::<u64>(), 3..15usize).new_tree(runner)?.current();
        let current = Case { spec: generate(seed, passes, self.gl), seed, shrunk: false };
        Ok(Shrinker { failing: current.clone(), current, cuts: Vec::new() })
    }
}

type Cut = Box<dyn Fn(&mut Spec)>;

pub(super) struct Shrinker {
    current: Case,
    failing: Case,
    /// What is left to try on the smallest frame that is known to fail, last first.
    cuts: Vec<Cut>,
}

/// Each cut leaves the positions of those before it in the list as they are.
fn cuts(spec: &Spec) -> Vec<Cut> {
    let mut cuts = Vec::<Cut>::new();
    for index in 1..spec.resources.len() {
        let resource = &spec.resources[index];
        let is_used = spec.passes.iter().flat_map(|pass| &pass.accesses).any(|access| access.index == index);
        if is_used && resource.lifetime != Lifetime::Transient {
            cuts.push(Box::new(move |spec| spec.resources[index].lifetime = Lifetime::Transient));
        }
    }
    for (at, pass) in spec.passes.iter().enumerate() {
        if pass.raw {
            cuts.push(Box::new(move |spec| spec.passes[at].raw = false));
        }
        if pass.stateful {
            cuts.push(Box::new(move |spec| spec.passes[at].stateful = false));
        }
        if pass.when.is_some() {
            cuts.push(Box::new(move |spec| spec.passes[at].when = None));
        }
        for access in (0..pass.accesses.len()).filter(|_| pass.accesses.len() > 1) {
            cuts.push(Box::new(move |spec| drop(spec.passes[at].accesses.remove(access))));
        }
        cuts.push(Box::new(move |spec| drop(spec.passes.remove(at))));
    }
    cuts
}

impl ValueTree for Shrinker {
    type Value = Case;

    fn current(&self) -> Case {
        self.current.clone()
    }

    fn simplify(&mut self) -> bool {
        let lost_pass = self.current.spec.passes.len() < self.failing.spec.passes.len();
        let before = std::mem::replace(&mut self.failing, self.current.clone());
        if !self.current.shrunk {
            self.cuts = cuts(&self.current.spec);
        } else if lost_pass {
            // The cuts of the pass that is gone go with it.
            let gone = cuts(&before.spec).len() - cuts(&self.current.spec).len() - 1;
            let left = self.cuts.len().saturating_sub(gone);
            self.cuts = cuts(&self.current.spec);
            self.cuts.truncate(left);
        }
        self.complicate()
    }

    fn complicate(&mut self) -> bool {
        self.current = self.failing.clone();
        let Some(cut) = self.cuts.pop() else { return false };
        cut(&mut self.current.spec);
        self.current.shrunk = true;
        true
    }
}
