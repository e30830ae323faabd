//! What stands for the GPU in a build without the feature `gpu`.

use std::fmt::{self, Display};
use std::sync::Arc;

use crate::adapters::Adapter;
use crate::eval::Evaluator;
use crate::nn::operations::{Kernels, Launches};
use crate::nn::{Backend, Model, Precision};
use crate::{Error, Result};

#[derive(Clone)]
pub enum Gpu {}

impl Gpu {
    pub fn open(_: &Adapter, _: &dyn Fn(&Self) -> Result<()>, _: &mut dyn FnMut(Error)) -> Result<Self> {
        unreachable!("this build finds no adapter")
    }

    pub fn has_tensor_cores(&self) -> bool {
        match *self {}
    }

    pub fn is_hardware(&self) -> bool {
        match *self {}
    }

    pub fn kernels(&self, _: Precision) -> Arc<dyn Kernels> {
        match *self {}
    }

    pub fn count_launches(&self, _: impl FnOnce() -> Result<()>) -> Result<Launches> {
        match *self {}
    }
}

pub fn wait_until_closed() {}

impl Backend for Gpu {
    fn precision(&self, _: Precision, _: &Model) -> Result<Precision> {
        match *self {}
    }

    fn load_in(&self, _: Precision, _: &Model) -> Arc<dyn Evaluator> {
        match *self {}
    }
}

impl Display for Gpu {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}
