use frameloom_plan::PlanError;

use crate::slots::Id;

/// What a pass's own code returns. `?` takes any error.
pub type PassResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// Why a frame was not rendered. Nothing of that frame was submitted, and the graph stays usable.
///
/// In a browser, [`Gpu`](Self::Gpu) and [`OutOfMemory`](Self::OutOfMemory) tell of an earlier frame.
///
/// `Debug` gives the same message as `Display`, so that `unwrap` and `?` in `main` show the mend too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The declarations do not make a frame.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// A node or pass is described or used in a way that cannot work.
    #[error("pass {pass:?}: {problem}")]
    Misuse {
        /// The node or pass.
        pass: String,
        /// What is wrong, and the mend.
        problem: String,
    },
    /// A shader does not compile.
    #[error("pass {pass:?}: {file}:{line}: {cause}")]
    Shader {
        /// The node that uses it.
        pass: String,
        /// The shader's file or label.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What the compiler says.
        cause: String,
    },
    /// A handle names nothing in this graph.
    #[error(
        "{user:?} uses a handle that is unset, comes from another graph or names something removed: \
         take the handle from this graph"
    )]
    StaleHandle {
        /// The node, pass or method that was given the handle.
        user: String,
    },
    /// A node reached for something that it did not declare.
    #[error(
        "pass {pass:?} uses {resource:?} in a way that it did not declare: name it on the node, with `sample`, \
         `vertices`, `indirect` or the like and the same mips and layers, or for a value call `reads` or `publishes`"
    )]
    Undeclared {
        /// The node.
        pass: String,
        /// The resource.
        resource: String,
    },
    /// A pass reads a [`Value`](crate::Value) that no earlier pass has published.
    #[error("pass {pass:?} reads {value:?}, which no earlier pass publishes: add or enable its publisher before it")]
    Unpublished {
        /// The reader.
        pass: String,
        /// The value.
        value: String,
    },
    /// A pass returned an error.
    #[error("pass {pass:?} failed: {cause}")]
    Pass {
        /// The node or pass.
        pass: String,
        /// What it returned.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// wgpu refused a pipeline, a binding or a command.
    #[error("{}: {cause}", pass.as_ref().map_or("wgpu refused the frame".into(), |pass| format!("pass {pass:?}")))]
    Gpu {
        /// The node at fault, if one could be found.
        pass: Option<String>,
        /// What wgpu says.
        cause: String,
    },
    /// The frame does not fit in GPU memory or in [`Settings::memory_budget`](crate::Settings::memory_budget).
    #[error("out of GPU memory: lower the size or the render scale, or disable passes")]
    OutOfMemory,
    /// The device is gone.
    #[error("the device is lost: request a new one and call `Graph::replace_device`")]
    DeviceLost,
    /// The window's surface is gone.
    #[error("the surface is lost: create a new one")]
    SurfaceLost,
    /// A target or setting does not suit the graph.
    #[error("{0}")]
    Setup(String),
    /// frameloom broke one of its own rules.
    #[error("a bug in frameloom, please report it: {0}")]
    Internal(String),
}

impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

impl Error {
    /// Stands for a pass whose name is not at hand, until [`Error::in_pass`] gives it.
    pub(crate) const UNNAMED: &str = "a pass";

    pub(crate) fn misuse(pass: &str, problem: impl Into<String>) -> Self {
        Self::Misuse { pass: pass.into(), problem: problem.into() }
    }

    pub(crate) fn internal(problem: impl Into<String>) -> Self {
        Self::Internal(problem.into())
    }

    pub(crate) fn stale(user: &str) -> Self {
        Self::StaleHandle { user: user.into() }
    }

    /// The graph's own errors keep their type on their way through a pass's `?`.
    pub(crate) fn from_pass(pass: &str, cause: Box<dyn std::error::Error + Send + Sync>) -> Self {
        cause
            .downcast()
            .map_or_else(|cause| Self::Pass { pass: pass.into(), cause }, |own: Box<Self>| own.in_pass(pass))
    }

    /// Names the node or pass behind an error that has no name yet.
    pub(crate) fn in_pass(self, pass: &str) -> Self {
        match self {
            Self::Gpu { pass: None, cause } => Self::Gpu { pass: Some(pass.into()), cause },
            Self::Misuse { pass: user, problem } if user == Self::UNNAMED => Self::misuse(pass, problem),
            Self::StaleHandle { user } if user == Self::UNNAMED => Self::stale(pass),
            Self::Undeclared { pass: user, resource } if user == Self::UNNAMED => {
                Self::Undeclared { pass: pass.into(), resource }
            }
            other => other,
        }
    }

    pub(crate) fn blame(self, pass: Id) -> Failure {
        Failure { pass: Some(pass), error: self }
    }
}

/// An error with the pass at fault, so that an optional pass can be left out.
#[derive(Debug)]
pub(crate) struct Failure {
    pub pass: Option<Id>,
    pub error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { pass: None, error }
    }
}
