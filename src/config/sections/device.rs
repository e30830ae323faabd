//! The key `device`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The device that the user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    /// A hardware GPU if one works and is faster, and else the CPU.
    #[default]
    Auto,
    Cpu,
    /// The best adapter, or the one with this number.
    Gpu(Option<usize>),
}

impl DeviceChoice {
    /// The GPUs that a job must be given for it.
    pub fn least_gpus(self) -> usize {
        match self {
            Self::Auto | Self::Cpu => 0,
            Self::Gpu(number) => number.unwrap_or(0).saturating_add(1),
        }
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(None)),
            other => (other.strip_prefix("gpu:").and_then(|number| number.parse().ok()))
                .map(|number| Self::Gpu(Some(number)))
                .ok_or_else(|| Error::input(format!("unknown device `{text}`; expected auto, cpu, gpu or gpu:N"))),
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        match choice {
            DeviceChoice::Auto => "auto".to_owned(),
            DeviceChoice::Cpu => "cpu".to_owned(),
            DeviceChoice::Gpu(None) => "gpu".to_owned(),
            DeviceChoice::Gpu(Some(number)) => format!("gpu:{number}"),
        }
    }
}
