//! What a user sees, through DAP alone.
//!
//! A test of the GPU view is written once and runs on each [`Rig`](rig::Rig) that can do it: `dump` is real cuda-gdb
//! on a real dump, `stand_in` is the ROCgdb stand-in, and `oneapi_stand_in` is the one for gdb-oneapi. `gpu` is cuda-gdb
//! and `rocgdb` is ROCgdb, each on a live GPU, for `make test-gpu`.

#[macro_use]
mod rig;

mod amd;
mod breakpoint_kinds;
mod buffers;
mod conditions;
mod console;
mod cpp_names;
mod doctor;
mod editors;
mod empty_views;
mod find;
mod find_is_c;
mod fortran;
mod grid_conditions;
mod grid_search;
mod heat_map;
mod hipcc;
mod honest_values;
mod host;
mod intel;
mod jobs;
mod lanes;
mod local_memory;
mod locals;
mod machine_code;
mod manual;
mod moving_focus;
mod numbers;
mod nvidia;
mod pictures;
mod requests;
mod running;
mod runtime_sources;
mod sanitizers;
mod settings;
mod summaries;
mod suspects;
mod text_stays_text;
mod triage;
mod until;
mod waves;
