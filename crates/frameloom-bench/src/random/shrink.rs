//! Random frames as a proptest strategy, which shrinks a frame by taking one thing away at a time.

use std::fmt;

use proptest::{
    prelude::any,
    strategy::{NewTree, Strategy, ValueTree},
    test_runner::TestRunner,
};

use super::{Abilities, generate};
use crate::frames::{Access, Cover, Lifetime, Params, PassSpec, Range, Spec, Via};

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
pub(super) struct Cases(pub Abilities);

impl Strategy for Cases {
    type Tree = Shrinker;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let (seed, passes) = (any::<u64>(), 3..15usize).new_tree(runner)?.current();
        let current = Case { spec: generate(seed, passes, self.0), seed, shrunk: false };
        Ok(Shrinker { failing: current.clone(), current, cuts: Vec::new(), next: 0, untried: 0 })
    }
}

type Cut = Box<dyn Fn(&mut Spec)>;

pub(super) struct Shrinker {
    current: Case,
    failing: Case,
    /// The ways to make the failing frame smaller. They are tried round and round, until none works.
    cuts: Vec<Cut>,
    next: usize,
    untried: usize,
}

type Simplification = (bool, fn(&mut PassSpec));

/// Each way to make a pass plainer, and whether it changes this one.
fn simplifications(pass: &PassSpec) -> [Simplification; 13] {
    let any = |test: fn(&Access) -> bool| pass.accesses.iter().any(test);
    [
        (pass.raw, |pass| pass.raw = false),
        (pass.stateful, |pass| pass.stateful = false),
        (pass.when.is_some(), |pass| pass.when = None),
        (pass.ir || pass.two_modules, |pass| (pass.ir, pass.two_modules) = (false, false)),
        (pass.cover != Cover::Graph, |pass| pass.cover = Cover::Graph),
        (pass.params != Params::Uniform, |pass| pass.params = Params::Uniform),
        (pass.mesh, |pass| (pass.mesh, pass.task) = (false, false)),
        (pass.task, |pass| pass.task = false),
        (pass.sampler_array, |pass| pass.sampler_array = false),
        (pass.counted, |pass| pass.counted = false),
        (pass.traces, |pass| pass.traces = false),
        (any(|it| it.via != Via::Node), |pass| pass.accesses.iter_mut().for_each(|it| it.via = Via::Node)),
        (any(|it| it.range != Range::Whole), |pass| pass.accesses.iter_mut().for_each(|it| it.range = Range::Whole)),
    ]
}

/// Whole passes go first, from the end, since nothing reads the last.
fn cuts(spec: &Spec) -> Vec<Cut> {
    let mut cuts = Vec::<Cut>::new();
    for index in 1..spec.resources.len() {
        let resource = &spec.resources[index];
        let is_used = spec.passes.iter().flat_map(|pass| &pass.accesses).any(|access| access.index == index);
        if is_used && resource.two_views {
            cuts.push(Box::new(move |spec| {
                spec.resources[index].two_views = false;
                let accesses = spec.passes.iter_mut().flat_map(|pass| &mut pass.accesses);
                accesses.filter(|access| access.index == index).for_each(|access| access.other_view = false);
            }));
        }
        if is_used && resource.initial {
            cuts.push(Box::new(move |spec| spec.resources[index].initial = false));
        } else if is_used && resource.lifetime != Lifetime::Transient {
            cuts.push(Box::new(move |spec| spec.resources[index].lifetime = Lifetime::Transient));
        }
    }
    for (at, pass) in spec.passes.iter().enumerate() {
        for (applies, cut) in simplifications(pass) {
            cuts.extend(applies.then(|| Box::new(move |spec: &mut Spec| cut(&mut spec.passes[at])) as Cut));
        }
        for access in (0..pass.accesses.len()).filter(|_| pass.accesses.len() > 1) {
            cuts.push(Box::new(move |spec| drop(spec.passes[at].accesses.remove(access))));
        }
    }
    cuts.extend((0..spec.passes.len()).map(|at| Box::new(move |spec: &mut Spec| drop(spec.passes.remove(at))) as Cut));
    cuts.reverse();
    cuts
}

impl ValueTree for Shrinker {
    type Value = Case;

    fn current(&self) -> Case {
        self.current.clone()
    }

    fn simplify(&mut self) -> bool {
        self.failing = self.current.clone();
        self.cuts = cuts(&self.failing.spec);
        self.untried = self.cuts.len();
        // The cut that worked is gone from the list, and the next one has its place.
        self.next = self.next.saturating_sub(1);
        self.complicate()
    }

    fn complicate(&mut self) -> bool {
        self.current = self.failing.clone();
        let Some(untried) = self.untried.checked_sub(1) else { return false };
        self.next %= self.cuts.len();
        self.cuts[self.next](&mut self.current.spec);
        (self.untried, self.next, self.current.shrunk) = (untried, self.next + 1, true);
        true
    }
}
