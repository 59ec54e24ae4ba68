//! What a program, a library or a dump is, read from its file. Nothing here runs it.

mod amd_bundle;
mod cubin;
mod device_code;
mod dump;
mod dump_copy;
mod dumped_memory;
mod elf;
mod executable;
mod instrumentation;
pub mod nvidia_dump;
mod nvidia_fatbin;
mod orphans;
mod xnack;

pub use cubin::{InlinedCalls, declarations_at, parameter_bank};
pub use device_code::{Detail, Image, images_in, vendor_of_gpu};
pub use dump::Dump;
pub use dumped_memory::{Dumped, DumpedMemory};
pub use executable::{Executable, vendor_of_process};
pub use instrumentation::{Check, Instrumentation};
pub use xnack::Xnack;
