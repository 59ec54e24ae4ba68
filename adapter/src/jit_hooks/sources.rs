//! Learns JIT sources: from a compiler's arguments, and from the debug information of a library that has been loaded.

use super::{JitHook, MAX_NAME_LENGTH, programs_directory};
use crate::Result;
use crate::debugger::{BreakpointSpec, HostCall};
use crate::jit::compilers::{self, Compiler, Given};
use crate::jit::libraries::{Library, Source};
use crate::jit::{Identity, MAX_TEXT_SIZE, extension, frameworks};
use crate::model::FrameContext;
use crate::model::frame::base_name;
use crate::target::Target;
use std::path::Path;
use std::time::SystemTime;

const MAX_HEADERS: usize = 1024;
/// How far up the stack the user's own code is looked for.
const CALLERS: u32 = 32;
const NAME_ARGUMENT: usize = 2;

impl JitHook {
    pub(super) async fn read_program(
        &self,
        target: &Target,
        compiler: &'static Compiler,
        context: FrameContext,
    ) -> Result<()> {
        let call = target.debugger.call_at(context).await?;
        let [_, text, name, count, header_texts, header_names] = call.arguments;
        let read = async |text, name, is_header| -> Result<_> {
            let name = String::from_utf8_lossy(&call.string(name, MAX_NAME_LENGTH).await?).into_owned();
            Ok((Given { compiler, name, is_header }, call.string(text, MAX_TEXT_SIZE).await.ok()))
        };
        let (given, text) = read(text, name, false).await?;
        let given = self.make_distinct(target, given, text.as_deref().unwrap_or_default(), &call).await;
        add_given(target, given, text).await;
        let texts = call.pointers(header_texts, count, MAX_HEADERS).await.unwrap_or_default();
        for (text, name) in
            texts.into_iter().zip(call.pointers(header_names, count, MAX_HEADERS).await.unwrap_or_default())
        {
            if let Ok((given, text)) = read(text, name, true).await {
                add_given(target, given, text).await;
            }
        }
        bind_new_sources(target, context).await
    }

    /// Debug information knows a text only by its name, so a second text of that name is given another.
    async fn make_distinct(&self, target: &Target, given: Given, text: &[u8], call: &HostCall<'_>) -> Given {
        let source_map = &target.debugger.jit;
        let is_clear =
            given.is_predictable() && !source_map.is_taken(&given, text) && !is_programs_own(target, &given).await;
        if is_clear || !self.may_change_compiles(target).await {
            return given;
        }
        let Some(free) = (2..).map(|number| given.numbered(number)).find(|other| !source_map.is_taken(other, text))
        else {
            return given;
        };
        if call.replace_string(NAME_ARGUMENT, &free.name).await.is_err() {
            return given;
        }
        if !self.has_told_of_renaming.replace(true) {
            target.say(format!("Two JIT sources have the same name, so the second is compiled as {:?}.", free.name));
        }
        free
    }
}

async fn is_programs_own(target: &Target, given: &Given) -> bool {
    match target.debugger.jit.is_shared(given) {
        Some(known) => known,
        None => target.debugger.knows_source(&given.ending().to_string_lossy()).await,
    }
}

async fn add_given(target: &Target, given: Given, text: Option<Vec<u8>>) {
    let is_shared = is_programs_own(target, &given).await;
    target.debugger.jit.add(Identity::Given { given, is_shared }, text.as_deref());
}

pub async fn read_libraries(
    target: &Target,
    paths: &[String],
    started: SystemTime,
    context: FrameContext,
) -> Result<()> {
    let source_map = &target.debugger.jit;
    let may_be_copied = |file: &str, line| !frameworks::is_python(file) || source_map.is_in_literal(file, line);
    let mut awaited: Vec<_> = (target.breakpoint_specs().into_iter())
        .filter_map(|(spec, is_pending)| match spec {
            BreakpointSpec::Line { file, line } if is_pending && may_be_copied(&file, line) => source_map.local(&file),
            _ => None,
        })
        .collect();
    awaited.dedup();
    let directory = programs_directory(target).unwrap_or_default();
    let mut others = Vec::new();
    for path in paths {
        if compilers::KNOWN.iter().any(|compiler| base_name(path).starts_with(compiler.library)) {
            target.debugger.need_symbols_of(path).await;
        } else if !read_extension(target, &directory.join(path)).await {
            others.push(path);
        }
    }
    let open = |path: &String| Library::open(&directory.join(path), started);
    let libraries = others.into_iter().filter_map(|path| Some((path, open(path)?)));
    let libraries: Vec<_> = libraries.filter(|(_, library)| library.is_new() || !awaited.is_empty()).collect();
    if libraries.is_empty() {
        return Ok(());
    }
    for (path, _) in &libraries {
        target.debugger.need_symbols_of(path).await;
    }
    let (modules, sources) = (target.debugger.modules().await?, target.debugger.sources_by_module().await?);
    let real = |path: &str| directory.join(path).canonicalize().ok();
    for (path, library) in libraries {
        let module = modules.iter().rfind(|module| module.path == *path);
        let Some(addresses) = module.and_then(|module| module.addresses.clone()) else { continue };
        source_map.forget(&addresses);
        let files = sources.iter().filter(|(module, _)| real(module) == real(path)).flat_map(|(_, files)| files);
        for file in files {
            let identity = Identity::InLibrary { path: file.clone(), addresses: addresses.clone() };
            match library.source(Path::new(file), &awaited) {
                Source::Text(text) => source_map.add(identity, Some(text.as_bytes())),
                Source::Lost
                    if !source_map.was_given(file)
                        && source_map.local(file).is_none_or(|own| own == Path::new(file)) =>
                {
                    source_map.add(identity, None)
                }
                Source::Lost | Source::Ordinary => {}
            }
        }
    }
    bind_new_sources(target, context).await
}

/// Returns whether the library is one that `load_inline` built, in this run or an earlier one.
async fn read_extension(target: &Target, library: &Path) -> bool {
    let sources = extension::sources(library);
    if sources.is_empty() {
        return false;
    }
    for (path, text) in sources {
        target.debugger.jit.add(Identity::Generated { path }, text.as_deref().map(str::as_bytes));
    }
    target.debugger.need_symbols_of(&library.to_string_lossy()).await;
    rebind(target).await;
    true
}

async fn rebind(target: &Target) {
    for binding in target.debugger.rebind().await {
        target.rebound(binding).await;
    }
}

async fn bind_new_sources(target: &Target, context: FrameContext) -> Result<()> {
    rebind(target).await;
    // Python's callers have no C sources to show for the symbols that they would cost.
    if target.debugger.has_deferred_symbols() {
        return Ok(());
    }
    let callers = target.debugger.frames(context, 0..CALLERS).await?;
    target.debugger.jit.note_callers(callers.iter().filter_map(|frame| frame.location.file.as_deref()));
    Ok(())
}
