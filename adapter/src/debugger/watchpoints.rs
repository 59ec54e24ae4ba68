//! What can be watched, and whether the hardware takes a watchpoint.

use super::{Access, Debugger};
use crate::mi::Command;
use crate::model::expression::TypeName;
use crate::model::{Expr, FrameContext, Language, Space, Type};
use crate::{Error, Result};
use regex::Regex;
use std::sync::LazyLock;

static REFUSAL: LazyLock<Regex> = regex!(r"Could not insert hardware watchpoint (\d+)");

impl Debugger {
    /// A C expression for the same storage that names no variable, and so never goes out of scope.
    pub async fn watchable(&self, context: FrameContext, expression: &Expr) -> Result<String> {
        let pointer = self.describe(context, &expression.address()).await?;
        let address = pointer.value.and_then(|value| value.ok()?.address());
        let address = address.ok_or_else(|| error!("`{}` has no address", expression.print(context.language)))?;
        let address = match context.thread.wave() {
            Some(_) => self.gpu()?.pointee(address, &Type::default()),
            None => address,
        };
        if context.thread.wave().is_some()
            && (address.space != Space::Global || !self.gpu()?.capabilities().watches_global_memory)
        {
            fail!("{} cannot watch this memory", self.name());
        }
        let at = |pointer: &str| Some(Expr::hex(address.offset).cast(TypeName::new(pointer)?).pointee());
        let typed = match (context.language, pointer.declared.pointee().and_then(Type::scalar)) {
            (Language::Fortran, scalar) => scalar.and_then(|scalar| at(&format!("{} *", scalar.c_name()))),
            (Language::C, _) => match at(&pointer.declared.name) {
                Some(typed) => {
                    self.read(FrameContext { level: 0, ..context }, typed.clone()).await?.ok().and(Some(typed))
                }
                None => None,
            },
        };
        match typed {
            Some(typed) => Ok(typed.to_string()),
            None => {
                Ok(format!("*(unsigned char (*)[{}]){address}", self.read_number(context, expression.size()).await?))
            }
        }
    }

    /// Whether reads can be watched from this frame, and not only writes.
    pub fn watches_reads(&self, context: FrameContext) -> bool {
        context.thread.wave().is_none() && self.dialect.gpu().is_none_or(|gpu| gpu.watches_host_reads())
    }

    /// A watchpoint that the hardware does not take, of all that are set. `any` is the number of one of them.
    ///
    /// gdb asks the hardware only as it resumes, and then gives up the resume. This makes it ask now.
    pub async fn refused_watchpoint(&self, any: u32) -> Option<u32> {
        let before = self.mi.send(Command::new("-gdb-show breakpoint always-inserted")).await.ok()?.fields;
        let setting = |value| Command::new("-gdb-set breakpoint always-inserted").arg(value);
        let trial = [setting("on"), Command::new("-break-enable").arg(any), setting(before.str("value")?)];
        let Err(Error::Refused(why)) = &self.mi.send_all(trial).await[1] else { return None };
        REFUSAL.captures(why)?[1].parse().ok()
    }

    pub fn explain_refused_watchpoint(&self, access: Access) -> String {
        if access != Access::Write && self.dialect.gpu().is_some_and(|gpu| !gpu.watches_host_reads()) {
            return format!("{} watches only writes once the program has begun to use the GPU", self.name());
        }
        "The hardware has no watchpoint left for this. It usually has four, of up to 8 bytes each".into()
    }
}
