//! Makes AMD's comgr keep the files that it compiles, and clears them away afterwards.

use super::{MAX_NAME_LENGTH, Options, programs_directory, settings};
use crate::Result;
use crate::debugger::HostCall;
use crate::jit::comgr;
use crate::model::FrameContext;
use crate::target::Target;
use std::cell::RefCell;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

const MAX_OPTIONS: usize = 1024;

/// The calls that are followed while save-temps is on.
#[derive(Clone, Copy)]
pub enum Call {
    /// Only this call tells comgr's folders for this program from those for others.
    MakeFolder,
    Compile,
}

impl Call {
    pub fn function(self) -> &'static str {
        match self {
            Self::MakeFolder => "mkdir",
            Self::Compile => comgr::COMPILE,
        }
    }
}

/// Gives the program those of comgr's settings that the user has left alone. Returns the calls to follow.
pub async fn change_settings(target: &Target, options: &Options) -> Result<Vec<Call>> {
    // On another machine, nothing could be cleared away.
    let can_save = options.directory.as_deref().is_some_and(comgr::is_writable);
    let wanted = comgr::SETTINGS.into_iter().filter(|setting| can_save || *setting != comgr::SAVE_TEMPS);
    let settings = settings::give(target, options, wanted, |list| settings::for_compiler("HIPRTC", &list)).await?;
    Ok(if settings.contains(&comgr::SAVE_TEMPS) { vec![Call::MakeFolder, Call::Compile] } else { Vec::new() })
}

#[derive(Default)]
pub struct SaveTemps {
    files: RefCell<comgr::TempFiles>,
}

impl SaveTemps {
    pub async fn on_call(&self, target: &Target, which: Call, context: FrameContext) -> Result<()> {
        let call = target.debugger.call_at(context).await?;
        match which {
            Call::MakeFolder => self.note_folder(target, &call).await,
            Call::Compile => self.note_options(&call).await,
        }
    }

    pub fn remove_files(&self) {
        self.files.borrow_mut().remove();
    }

    /// The program may have changed directory, so each compile has save-temps switched on or off anew.
    async fn note_folder(&self, target: &Target, call: &HostCall<'_>) -> Result<()> {
        let folder = PathBuf::from(OsString::from_vec(call.string(call.arguments[0], MAX_NAME_LENGTH).await?));
        let Some(directory) = programs_directory(target).filter(|_| comgr::is_folder(&folder)) else { return Ok(()) };
        let is_safe = self.files.borrow_mut().expect(directory.join(folder), directory);
        let Some(address) = target.pid().and_then(comgr::save_temps_address) else { return Ok(()) };
        let prefix = format!("{}=", comgr::SAVE_TEMPS.0);
        if call.bytes(address, prefix.len()).await? == prefix.as_bytes() {
            call.write(address + prefix.len() as u64, if is_safe { b"1" } else { b"0" }).await?;
        }
        Ok(())
    }

    async fn note_options(&self, call: &HostCall<'_>) -> Result<()> {
        let [_, count, options, ..] = call.arguments;
        for option in call.pointers(options, count, MAX_OPTIONS).await? {
            if String::from_utf8_lossy(&call.string(option, MAX_NAME_LENGTH).await?).contains(comgr::SAVE_TEMPS_OPTION)
            {
                self.files.borrow_mut().program_wants_strays = true;
            }
        }
        Ok(())
    }
}
