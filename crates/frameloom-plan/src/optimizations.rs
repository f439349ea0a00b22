//! What the planner may do.

use std::{fmt, str::FromStr};

/// Makes [`Optimization`] and [`Optimizations`] from one list, so that they cannot disagree.
macro_rules! optimizations {
    ($($variant:ident, $field:ident: $purpose:literal;)+) => {
        /// One optimisation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Optimization {
            $(#[doc = $purpose] $variant,)+
        }

        /// The switch of each optimisation. With all off, a frame gives the same pixels the slow way.
        ///
        /// Parses from `all`, `none` or a list such as `cull,merge`, and prints as such a list.
        ///
        /// ```
        /// # use frameloom_plan::{Optimization, Optimizations};
        /// let unfused = Optimizations::ALL.without(Optimization::Fuse);
        /// assert!(unfused.merge && !unfused.fuse);
        /// assert_eq!(Ok(Optimizations::NONE.with(Optimization::Cull)), "cull".parse());
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "json", derive(serde::Serialize))]
        #[non_exhaustive]
        pub struct Optimizations {
            $(#[doc = $purpose] pub $field: bool,)+
        }

        impl Optimization {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name of its switch, as in `fuse`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($field),)+
                }
            }

            /// What it does, in a sentence.
            pub const fn purpose(self) -> &'static str {
                match self {
                    $(Self::$variant => $purpose,)+
                }
            }
        }

        impl Optimizations {
            /// Everything on: the default. Each applies only where the device gains from it.
            pub const ALL: Self = Self { $($field: true),+ };
            /// Everything off: the reference.
            pub const NONE: Self = Self { $($field: false),+ };

            /// Each switch with its name.
            pub fn switches(&mut self) -> Vec<(&'static str, &mut bool)> {
                vec![$((stringify!($field), &mut self.$field)),+]
            }

            const fn switch(&mut self, optimization: Optimization) -> &mut bool {
                match optimization {
                    $(Optimization::$variant => &mut self.$field,)+
                }
            }
        }
    };
}

optimizations! {
    Cull, cull: "Leaves out nodes whose results nothing needs.";
    Reorder, reorder: "Moves nodes so that more of them merge and lifetimes are short.";
    Merge, merge: "Runs several nodes in one render or compute pass.";
    Fuse, fuse: "Joins pixel nodes into one shader.";
    Subpass, subpass: "Keeps own-pixel inputs on the tile, with the Vulkan executor on a tile-based GPU.";
    Compute, compute: "Runs pixel nodes as dispatches, on a GPU with little raster hardware.";
    Ops, ops: "Drops loads and stores that nothing needs.";
    Memoryless, memoryless: "Gives no memory to what lives inside one render pass.";
    Alias, alias: "Shares memory between resources that are not alive together.";
    Immediates, immediates: "Sends a small per-draw uniform as immediate data, where the device has that.";
    Reuse, reuse: "Leaves out nodes whose inputs have not changed, and keeps their results.";
    Replay, replay: "Records commands that stay the same only once, with the Vulkan executor.";
    Refit, refit: "Carries a plan over to new sizes, instead of planning again.";
}

impl Optimizations {
    /// These, with one more on.
    #[must_use]
    pub const fn with(mut self, optimization: Optimization) -> Self {
        self.set(optimization, true);
        self
    }

    /// These, with one off.
    #[must_use]
    pub const fn without(mut self, optimization: Optimization) -> Self {
        self.set(optimization, false);
        self
    }

    /// Switches one on or off.
    pub const fn set(&mut self, optimization: Optimization, on: bool) {
        *self.switch(optimization) = on;
    }

    /// Whether one is on.
    pub const fn contains(mut self, optimization: Optimization) -> bool {
        *self.switch(optimization)
    }

    /// Those that are on.
    pub fn iter(self) -> impl Iterator<Item = Optimization> {
        Optimization::ALL.iter().copied().filter(move |&optimization| self.contains(optimization))
    }
}

impl Default for Optimizations {
    fn default() -> Self {
        Self::ALL
    }
}

impl fmt::Display for Optimization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Optimizations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Optimization::name).collect();
        if names.is_empty() { f.pad("none") } else { f.pad(&names.join(",")) }
    }
}

impl FromStr for Optimizations {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').map(str::trim).try_fold(Self::NONE, |chosen, word| match word {
            "all" => Ok(Self::ALL),
            "none" => Ok(chosen),
            _ => match Self::ALL.iter().find(|optimization| optimization.name() == word) {
                Some(optimization) => Ok(chosen.with(optimization)),
                None => Err(format!("unknown optimisation {word:?}: use all, none or some of {}", Self::ALL)),
            },
        })
    }
}
