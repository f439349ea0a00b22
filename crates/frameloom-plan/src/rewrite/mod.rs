//! Fuses, and turns pixel nodes into other nodes that give the same picture. Later stages see only the result.
//!
//! | a node that | becomes one that |
//! | --- | --- |
//! | blends or discards, and can then be fused (`over`) | reads its target at its own pixel, and overwrites it |
//! | is fused upside down | reads nothing at its own pixel but what is fused too |
//! | is faster as a dispatch (`compute`) | stores to its target |

mod compute;
mod over;

use std::borrow::Cow;

pub(crate) use self::compute::{ask_formats, store_to_copies};
use crate::{
    Context, Frame, NodeId, NodeKind, Reach, Reason, Role,
    cull::{Survivors, cull},
    formats::Formats,
    fuse::{Fusion, fuse},
    version::{Versions, version},
};

pub(crate) struct Rewritten<'a> {
    pub frame: Cow<'a, Frame>,
    /// `None` if they are those of the frame as declared.
    pub versions: Option<Versions>,
    pub survivors: Survivors,
    pub fusion: Fusion,
    pub not_compute: Vec<(NodeId, Reason)>,
}

pub(crate) fn rewrite<'a>(context: Context<'a>, versions: &Versions, formats: &Formats) -> Rewritten<'a> {
    let mut rewritten = fuse_all(context, versions);
    let Rewritten { frame, versions: own, survivors, fusion, not_compute } = &mut rewritten;
    mirror(frame, own.as_ref().unwrap_or(versions), fusion);
    if context.optimizations.compute && context.capabilities.prefer_compute {
        *not_compute = compute::dispatch(context, frame, survivors, fusion, formats.clone());
    }
    rewritten
}

/// Tries the nodes that draw over their targets as overwrites, and keeps that for those that it gets fused.
fn fuse_all<'a>(context: Context<'a>, versions: &Versions) -> Rewritten<'a> {
    // Each round only takes nodes out, and the second nearly always stands. The bound keeps planning linear.
    const MOST_ROUNDS: usize = 3;
    let (mut candidates, mut refusals) = (over::candidates(context, versions), Vec::new());
    for _ in 0..MOST_ROUNDS {
        if candidates.is_empty() {
            break;
        }
        let frame = over::overwriting(context.frame, &candidates);
        let Ok(versions) = version(&frame) else { break };
        let trial = Context { frame: &frame, ..context };
        let survivors = cull(&frame, context.optimizations.cull, &versions);
        let fusion = fuse(trial, &versions, &survivors);
        let is_candidate = |node| candidates.binary_search_by_key(&node, |it| it.node).is_ok();
        let (kept, refused): (Vec<_>, Vec<_>) = candidates.iter().partition(|it| !is_candidate(fusion.root[it.node]));
        if refused.is_empty() {
            let (frame, versions) = (Cow::Owned(frame), Some(versions));
            return Rewritten {
                frame,
                versions,
                survivors,
                fusion: explained(fusion, refusals),
                not_compute: Vec::new(),
            };
        }
        refusals.extend(fusion.unfused.into_iter().filter(|&(node, _)| is_candidate(node)));
        candidates = kept;
    }
    let survivors = cull(context.frame, context.optimizations.cull, versions);
    let fusion = explained(fuse(context, versions, &survivors), refusals);
    Rewritten { frame: Cow::Borrowed(context.frame), versions: None, survivors, fusion, not_compute: Vec::new() }
}

/// Gives a node that was tried as an overwrite the reason for which that did not help.
fn explained(mut fusion: Fusion, refusals: Vec<(NodeId, Reason)>) -> Fusion {
    for (node, reason) in refusals {
        if let Ok(index) = fusion.unfused.binary_search_by_key(&node, |&(node, _)| node) {
            fusion.unfused[index].1 = reason;
        }
    }
    fusion
}

/// A fused read is at the pixel that its producer runs for. Any other read of a mirrored node is not at the pixel that
/// the shader runs for.
fn mirror(frame: &mut Cow<Frame>, versions: &Versions, fusion: &Fusion) {
    for id in 0..frame.nodes.len() {
        let NodeKind::Pixel(facts) = &frame.nodes[id].kind else { continue };
        if !fusion.mirrored[id] && facts.mirrored.is_empty() {
            continue;
        }
        for index in 0..frame.nodes[id].accesses.len() {
            let Role::Sampled { multisampled, reach } = &frame.nodes[id].accesses[index].role else { continue };
            let reach = match (fusion.reads(versions, id).any(|(fused, _)| fused == index), reach) {
                (true, Reach::Anywhere(_)) => Reach::OwnPixel,
                (false, Reach::OwnPixel) if fusion.mirrored[id] => {
                    Reach::Anywhere(Some("it is fused upside down".into()))
                }
                _ => continue,
            };
            frame.to_mut().nodes[id].accesses[index].role = Role::Sampled { multisampled: *multisampled, reach };
        }
    }
}
