//! What can happen to a graph between two frames.

use anyhow::Result;
use frameloom::Handle;

use crate::{
    frames::{Dimension, Kind, Lifetime, Resource, Spec, SpecPass, Stage},
    random::{self, Dice},
};

/// A resource by its position, and perhaps one mip or layer of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    resource: usize,
    mip: Option<u32>,
    layer: Option<u32>,
}

impl Part {
    /// A part of a resource that has one of these lifetimes, if there is any.
    pub fn random(dice: &mut Dice, spec: &Spec, lifetimes: &[Lifetime]) -> Option<Self> {
        let position = living(dice, spec, lifetimes)?;
        let resource = &spec.resources[position];
        let layers = if resource.dimension == Dimension::Flat { resource.layers } else { 1 };
        let mut one_of = |count: u32| (count > 1 && dice.percent(70)).then(|| dice.below(count as usize) as u32);
        Some(Self { resource: position, mip: one_of(resource.mips), layer: one_of(layers) })
    }

    pub fn handle(self, stage: &Stage) -> Handle {
        let Handle::Texture(mut texture) = stage.handles[self.resource] else { return stage.handles[self.resource] };
        texture = self.mip.map_or(texture, |mip| texture.mip(mip));
        self.layer.map_or(texture, |layer| texture.layer(layer)).into()
    }
}

pub(super) const KEPT: &[Lifetime] = &[Lifetime::History, Lifetime::Persistent, Lifetime::Cached];

fn living(dice: &mut Dice, spec: &Spec, lifetimes: &[Lifetime]) -> Option<usize> {
    let is_one = |resource: &Resource| lifetimes.contains(&resource.lifetime) && !resource.is_output();
    dice.among((0..spec.resources.len()).filter(|&index| is_one(&spec.resources[index])))
}

/// Passes and resources are named by their position.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Toggle(usize),
    RemoveOrInsert(usize),
    /// Moves a pass to just before another.
    Move(usize, usize),
    DeclareAgain(usize),
    /// Gives a pass a shader that does the same, and that the graph has never seen.
    Revise(usize, u32),
    /// Brings back every pass, in its place.
    Restore,
    Resize([u32; 2]),
    Scale(f32),
    /// Sets the frames after which unused memory is freed.
    Evict(u64),
    Time(bool),
    MarkDirty(Part),
    Reset(Part),
    Grow(u32),
    ReplaceImport(usize, u32),
    /// Changes a pass's uniform.
    Nudge(usize),
    /// Has a draw's code record other commands, and tells nobody.
    Redraw(usize),
    /// Writes to an import, an asset or the target. The graph is told only of those that are tracked.
    Scribble(usize, u32),
}

impl Change {
    pub fn random(dice: &mut Dice, spec: &Spec) -> Self {
        let pass = dice.below(spec.passes.len());
        match dice.below(26) {
            0..=3 => Self::Toggle(pass),
            4..=5 => Self::RemoveOrInsert(pass),
            // Most far moves make the frame invalid.
            6..=7 => Self::Move(pass, pass.saturating_sub(1 + dice.below(2))),
            8 => Self::DeclareAgain(pass),
            9..=11 => Self::Restore,
            // A few sizes come back often, as cached plans need.
            12 => Self::Resize(dice.pick([[32, 32], [40, 24]])),
            13 => Self::Resize(random::size(dice)),
            14 => Self::Scale(dice.pick([0.75, 1.0, 1.0, 1.5])),
            15 => Self::Evict(dice.pick([0, 1, 3, 300, 300])),
            16 => Self::Time(dice.percent(30)),
            _ => Self::of_an_input(dice, spec),
        }
    }

    /// A change that leaves the passes as they are.
    pub fn of_an_input(dice: &mut Dice, spec: &Spec) -> Self {
        let (pass, seed) = (dice.below(spec.passes.len()), dice.any());
        let change = match dice.below(10) {
            0 => Part::random(dice, spec, &[Lifetime::Cached]).map(Self::MarkDirty),
            1 => Part::random(dice, spec, KEPT).map(Self::Reset),
            2 => Some(Self::Grow(seed)),
            3 => living(dice, spec, &[Lifetime::Imported]).map(|import| Self::ReplaceImport(import, seed)),
            4 | 5 => living(dice, spec, &[Lifetime::Imported, Lifetime::Asset]).map(|own| Self::Scribble(own, seed)),
            6 => spec.resources.iter().position(Resource::is_output).map(|output| Self::Scribble(output, seed)),
            7 => {
                let draws = (0..spec.passes.len()).filter(|&pass| spec.passes[pass].kind == Kind::Draw);
                dice.among(draws).map(Self::Redraw)
            }
            _ => None,
        };
        change.unwrap_or(Self::Nudge(pass))
    }

    /// The reference neither evicts nor times, and keeps its shaders.
    pub fn is_for_reference(self) -> bool {
        !matches!(self, Self::Evict(_) | Self::Time(_) | Self::Revise(..))
    }

    pub fn apply(self, stage: &mut Stage) -> Result<()> {
        let graph = &mut stage.graph;
        match self {
            Self::Toggle(pass) => {
                stage.passes[pass].into_iter().for_each(|id| graph.set_enabled(id, !graph.is_enabled(id)));
            }
            Self::RemoveOrInsert(pass) => match stage.passes[pass].take() {
                Some(id) => graph.remove_pass(id),
                None => stage.insert(pass),
            },
            Self::Move(pass, other) => {
                stage.passes[pass].zip(stage.passes[other]).into_iter().for_each(|(a, b)| graph.move_before(a, b));
            }
            Self::DeclareAgain(pass) => stage.passes[pass].into_iter().for_each(|id| graph.declare_again(id)),
            Self::Revise(pass, revision) => {
                edit(stage, pass, |pass| pass.revision = revision);
                Self::DeclareAgain(pass).apply(stage)?;
            }
            Self::Restore => restore(stage),
            Self::Resize(size) => stage.resize(size)?,
            Self::Scale(scale) => graph.set_render_scale(scale),
            Self::Evict(frames) => graph.settings_mut().evict_after = frames,
            Self::Time(on) => graph.settings_mut().timings = on,
            Self::MarkDirty(part) => {
                let handle = part.handle(stage);
                stage.graph.mark_dirty(handle);
            }
            Self::Reset(part) => {
                let handle = part.handle(stage);
                stage.graph.reset(handle);
            }
            Self::Grow(seed) => stage.grow(seed)?,
            Self::ReplaceImport(resource, seed) => stage.replace_import(resource, seed)?,
            Self::Nudge(pass) => edit(stage, pass, |pass| pass.nudges += 1),
            // A cache keeps what the graph cannot see to have changed, so these two tell the caches, and only them.
            Self::Redraw(pass) => {
                edit(stage, pass, |pass| pass.draws_half = !pass.draws_half);
                for_each_cache(stage, |graph, cache| graph.mark_dirty(cache));
            }
            Self::Scribble(resource, seed) => {
                stage.scribble(resource, seed);
                // Raw nodes bind assets by themselves.
                if stage.tracked(resource).is_none() || stage.spec.resources[resource].lifetime == Lifetime::Asset {
                    for_each_cache(stage, |graph, cache| graph.mark_dirty(cache));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn edit(stage: &mut Stage, pass: usize, change: impl FnOnce(&mut SpecPass)) {
    stage.passes[pass].and_then(|id| stage.graph.pass_mut::<SpecPass>(id)).map(change);
}

pub(super) fn for_each_cache(stage: &mut Stage, act: impl Fn(&mut frameloom::Resources, Handle)) {
    let resources = stage.spec.resources.iter().zip(&*stage.handles);
    let cached = resources.filter(|(resource, _)| resource.lifetime == Lifetime::Cached);
    cached.for_each(|(_, &handle)| act(&mut stage.graph, handle));
}

fn restore(stage: &mut Stage) {
    for pass in 0..stage.passes.len() {
        match stage.passes[pass] {
            Some(id) => stage.graph.set_enabled(id, true),
            None => stage.insert(pass),
        }
    }
    let ids: Vec<_> = stage.passes.iter().flatten().copied().collect();
    let order: Vec<_> = stage.graph.passes().map(|pass| pass.id).filter(|id| ids.contains(id)).collect();
    if order != ids {
        ids.windows(2).rev().for_each(|pair| stage.graph.move_before(pair[0], pair[1]));
    }
}
