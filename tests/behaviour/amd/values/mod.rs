//! Values and frames as ROCgdb's releases give them.

/// Runs each test on the stand-in for both kinds of release, and on ROCgdb itself.
macro_rules! on_every_rocm {
    ($($test:ident),+ $(,)?) => {
        mod rocm_7 { $(#[test] fn $test() { super::$test(crate::rig::Rig::StandIn(&[])) })+ }
        mod rocm_10_2 { $(#[test] fn $test() { super::$test(crate::rig::Rig::StandIn(&["ROCM=10.2"])) })+ }
        on_rocgdb!($($test),+);
    };
}

mod coordinates;
mod headers;
mod pointers;
mod types;
