//! A variable of the device has a namesake on the host, which stands for it in calls to the runtime and stays zero.

use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::Location;

impl Debugger {
    /// Whether a name at file scope is declared `__device__` or `__constant__`, as its type or its source tells.
    pub async fn is_device_variable(&self, name: &str) -> bool {
        let command = Command::new("-symbol-info-variables --name").arg(format!("^{name}$"));
        let reply = self.mi.send(command).await.unwrap_or_default();
        let mut files = reply.fields.fields("symbols").into_iter().flat_map(|symbols| symbols.rows("debug"));
        files.any(|file| {
            file.rows("symbols").any(|symbol| {
                let file = file.str("fullname").map(str::to_owned);
                let source = self.sources.line(&Location { file, line: symbol.parse("line"), ..Location::default() });
                let text = format!("{} {}", symbol.str("type").unwrap_or(""), source.unwrap_or_default());
                let has = |word| text.split("//").next().is_some_and(|code| code.contains(word));
                ["__device__", "__constant__", "@global", "@constant"].into_iter().any(has) && !has("managed")
            })
        })
    }
}
