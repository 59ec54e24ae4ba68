//! The custom requests behind the VS Code extension's pictures. They only read.

use super::{Answer, Session};
use crate::Result;
use crate::wire::Request;

pub(super) const PREFIX: &str = "gpusan";

impl Session {
    pub(super) async fn picture(&self, request: &Request) -> Result<Answer> {
        fail!("The request `{}` is not supported", request.command)
    }
}
