//! What can happen to a graph between two frames.

use anyhow::Result;

use crate::{
    frames::{Lifetime, Spec, Stage},
    random::{self, Dice},
};

/// Passes and resources are named by their position.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Toggle(usize),
    RemoveOrInsert(usize),
    DeclareAgain(usize),
    /// Brings back every pass.
    Restore,
    Resize([u32; 2]),
    Scale(f32),
    /// Sets the frames after which unused memory is freed.
    Evict(u64),
    MarkDirty,
    Reset(usize),
    Grow(u32),
    ReplaceImport(usize, u32),
    Time(bool),
}

impl Change {
    pub fn random(dice: &mut Dice, spec: &Spec) -> Self {
        let mut living = |lifetimes: &[Lifetime]| {
            dice.among((1..spec.resources.len()).filter(|&index| lifetimes.contains(&spec.resources[index].lifetime)))
        };
        let kept = living(&[Lifetime::History, Lifetime::Persistent, Lifetime::Cached]);
        let import = living(&[Lifetime::Imported]);
        // Without its writer, a cached resource holds whatever eviction has left of it.
        let free = (0..spec.passes.len()).filter(|&pass| !spec.writes_cached(&spec.passes[pass]));
        let pass = dice.among(free).unwrap_or_default();
        match dice.below(20) {
            0..=3 => Self::Toggle(pass),
            4..=5 => Self::RemoveOrInsert(pass),
            6 => Self::DeclareAgain(pass),
            7..=9 => Self::Restore,
            // A few sizes come back often, as cached plans need.
            10 => Self::Resize(dice.pick([[32, 32], [40, 24]])),
            11 => Self::Resize(random::size(dice)),
            12 => Self::Scale(dice.pick([0.75, 1.0, 1.0, 1.5])),
            13 => Self::Evict(dice.pick([0, 1, 3, 300, 300])),
            14 => Self::MarkDirty,
            15 => kept.map_or(Self::Restore, Self::Reset),
            16..=17 => Self::Grow(dice.any()),
            18 => import.map_or(Self::Restore, |import| Self::ReplaceImport(import, dice.any())),
            _ => Self::Time(dice.percent(30)),
        }
    }

    /// The reference neither evicts nor times.
    pub fn is_for_reference(self) -> bool {
        !matches!(self, Self::Evict(_) | Self::Time(_))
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
            Self::DeclareAgain(pass) => stage.passes[pass].into_iter().for_each(|id| graph.declare_again(id)),
            Self::Restore => {
                for pass in 0..stage.passes.len() {
                    match stage.passes[pass] {
                        Some(id) => stage.graph.set_enabled(id, true),
                        None => stage.insert(pass),
                    }
                }
            }
            Self::Resize(size) => stage.resize(size)?,
            Self::Scale(scale) => graph.set_render_scale(scale),
            Self::Evict(frames) => graph.settings_mut().evict_after = frames,
            Self::MarkDirty => {
                let resources = stage.spec.resources.iter().zip(&*stage.handles);
                let cached = resources.filter(|(resource, _)| resource.lifetime == Lifetime::Cached);
                cached.for_each(|(_, &handle)| graph.mark_dirty(handle));
            }
            Self::Reset(resource) => graph.reset(stage.handles[resource]),
            Self::Grow(seed) => stage.grow(seed)?,
            Self::ReplaceImport(resource, seed) => stage.replace_import(resource, seed)?,
            Self::Time(on) => graph.settings_mut().timings = on,
        }
        Ok(())
    }
}
