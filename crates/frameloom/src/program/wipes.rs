//! Refuses a clear under a scissor where it would wipe something. A clear is a load op, which knows no scissor.

use frameloom_plan::{Access, Frame, Lifetime, Role, Write};

use super::Member;
use crate::{Error, error::Failure, nodes::Work};

pub(super) fn check_scissored_clears(frame: &Frame, members: &[Member]) -> Result<(), Failure> {
    let scissor = |member: &Member| match member.node.work {
        Work::Pixel { scissor, .. } => scissor,
        _ => None,
    };
    if members.iter().all(|member| scissor(member).is_none()) {
        return Ok(());
    }
    // By resource: each write so far, with its node.
    let mut writes: Vec<Vec<(&Access, &str)>> = vec![Vec::new(); frame.resources.len()];
    for (node, member) in frame.nodes.iter().zip(members) {
        for access in node.accesses.iter().filter(|access| access.role.write().is_some()) {
            let resource = &frame.resources[access.resource];
            let size = resource.shape.texture().map(|texture| texture.mip_size(access.part.mips.start.min(31)));
            let leaves_some = scissor(member).zip(size).is_some_and(|([x, y, width, height], size)| {
                x > 0 || y > 0 || width < size.width || height < size.height
            });
            let clears =
                matches!(access.role, Role::Color { write: Write::Clear(_), .. } | Role::DepthStencil(Write::Clear(_)));
            if leaves_some && clears {
                let is_same =
                    |earlier: &Access| earlier.part.overlaps(&access.part) && earlier.part.aspect == access.part.aspect;
                let wiped = match writes[access.resource].iter().rfind(|(earlier, _)| is_same(earlier)) {
                    Some((_, writer)) => Some(format!("what {writer:?} drew")),
                    None => (resource.lifetime == Lifetime::Persistent).then(|| "what earlier frames drew".into()),
                };
                if let Some(wiped) = wiped {
                    let problem = format!(
                        "its clear of {:?} would wipe {wiped} outside its scissor: drop the clear, and use an earlier \
                         `Transfer::clear` on a `region`, or on the whole texture if that is meant",
                        resource.name
                    );
                    return Err(Error::misuse(&node.name, problem).blame(member.pass));
                }
            }
            writes[access.resource].push((access, &node.name));
        }
    }
    Ok(())
}
