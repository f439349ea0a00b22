//! One figure, held against its target.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::timing::Sample;

/// What a figure should reach. Less is better in every race.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Target {
    /// It is only reported.
    None,
    /// The rival takes at least this many times as much.
    Better(f64),
    /// It takes at most this many times as much as the rival.
    AtMost(f64),
    /// It takes at most this much more than the rival.
    Within(f64),
    /// It takes at most this much.
    Under(f64),
}

/// One line of the results.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Row {
    /// What was run.
    pub case: String,
    /// The unit of its figures.
    pub unit: String,
    /// frameloom's figure.
    pub ours: Sample,
    /// What it is compared with.
    pub rival: Option<Sample>,
    /// What it should reach.
    pub target: Target,
}

impl Row {
    /// A time without a rival.
    pub fn new(case: &str, ours: Sample, target: Target) -> Self {
        Self { case: case.into(), unit: "µs".into(), ours, rival: None, target }
    }

    /// Gives it a rival.
    pub fn against(self, rival: Sample) -> Self {
        Self { rival: Some(rival), ..self }
    }

    /// Gives it another unit than microseconds.
    pub fn counted_in(self, unit: &str) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// The rival's figure over ours: above 1 where frameloom wins.
    pub fn ratio(&self) -> Option<f64> {
        self.rival.as_ref().map(|rival| rival.median / self.ours.median)
    }

    /// The ratio with the quartiles taken against us, and for us.
    pub fn spread(&self) -> Option<[f64; 2]> {
        let [low, high] = self.ours.quartiles;
        self.rival.as_ref().map(|rival| [rival.quartiles[0] / high, rival.quartiles[1] / low])
    }

    /// Whether the medians meet the target, if there is one.
    pub fn is_met(&self) -> Option<bool> {
        let (ours, rival) = (self.ours.median, self.rival.as_ref().map_or(f64::NAN, |rival| rival.median));
        Some(match self.target {
            Target::None => return None,
            Target::Better(times) => ours * times <= rival,
            Target::AtMost(times) => ours <= rival * times,
            Target::Within(more) => ours <= rival + more,
            Target::Under(most) => ours <= most,
        })
    }

    fn target_text(&self) -> Option<String> {
        Some(match self.target {
            Target::None => return None,
            Target::Better(times) => format!("{times}x better"),
            Target::AtMost(times) => format!("at most {times}x as much"),
            Target::Within(more) => format!("within {more} {}", self.unit),
            Target::Under(most) => format!("at most {most} {}", self.unit),
        })
    }

    /// The row with all that follows from it.
    pub fn to_json(&self, race: &str) -> serde_json::Value {
        serde_json::json!({
            "race": race, "case": self.case, "unit": self.unit, "ours": self.ours, "rival": self.rival,
            "ratio": self.ratio(), "spread": self.spread(), "target": self.target_text(), "met": self.is_met(),
        })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let figure = |Sample { contender, median, quartiles: [low, high] }: &Sample| match high > low {
            true => format!("{contender} {median:.1} ± {:.1} {}", (high - low) / 2.0, self.unit),
            false => format!("{contender} {median:.1} {}", self.unit),
        };
        let verdict = self.is_met().map_or("", |met| if met { "met" } else { "MISSED" });
        write!(f, "{verdict:<7}{}: {}", self.case, figure(&self.ours))?;
        if let (Some(rival), Some(ratio), Some([low, high])) = (&self.rival, self.ratio(), self.spread()) {
            write!(f, ", {}: {ratio:.2}x", figure(rival))?;
            if high > low {
                write!(f, " ({low:.2} to {high:.2})")?;
            }
        }
        self.target_text().map_or(Ok(()), |target| write!(f, "; target: {target}"))
    }
}
