//! Which of a program's AMD code is built for `xnack+`, without which device ASan checks nothing.

use super::Image;
use crate::vendor::Vendor;

pub struct Xnack<'a> {
    pub with: Vec<&'a Image>,
    /// The code for GPUs that have none with it. Code for both modes of one GPU is fine.
    pub lacking: Vec<&'a Image>,
}

impl<'a> Xnack<'a> {
    pub fn of(images: &'a [Image]) -> Self {
        let amd = images.iter().filter(|image| image.vendor == Some(Vendor::Amd) && image.has_target());
        let (with, mut lacking): (Vec<_>, Vec<_>) = amd.partition(|image| image.target.contains(":xnack+"));
        lacking.retain(|image| !with.iter().any(|other| other.processor() == image.processor()));
        Self { with, lacking }
    }

    /// Whether there is AMD code, and none of it has it.
    pub fn is_absent(&self) -> bool {
        self.with.is_empty() && !self.lacking.is_empty()
    }
}
