//! Names the device features that a shader needs and lacks.

use naga::valid::Capabilities;
use wgpu_types::{DownlevelFlags, Features};

use crate::ShaderError;

/// What a downlevel device lacks is left for wgpu to tell: no request would give it.
fn capabilities(features: Features) -> Capabilities {
    wgpu_naga_bridge::features_to_naga_capabilities(features, DownlevelFlags::all())
}

/// Runs `compile` with what a device allows. If that fails, and more features would help, the error names the fewest.
pub(crate) fn check<T>(
    features: Features,
    compile: impl Fn(Capabilities) -> Result<T, ShaderError>,
) -> Result<T, ShaderError> {
    let refusal = match compile(capabilities(features)) {
        Ok(compiled) => return Ok(compiled),
        Err(refusal) => refusal,
    };
    let mut needed = Features::all();
    compile(capabilities(needed))?;
    // From the last, so that of two features that allow the same, the basic one stays.
    let lacking: Vec<_> = (Features::all() - features).iter().collect();
    for feature in lacking.into_iter().rev() {
        let fewer = capabilities(needed - feature);
        if fewer == capabilities(needed) || compile(fewer).is_ok() {
            needed.remove(feature);
        }
    }
    let names: Vec<_> = (needed - features).iter_names().map(|(name, _)| format!("`Features::{name}`")).collect();
    let message = format!("the shader needs {}, which the device was not created with", names.join(" and "));
    Err(ShaderError { message: message + ": add that to `required_features`", ..refusal })
}
