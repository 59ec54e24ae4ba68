//! Which rank a process is, from the variables that launchers set.

use serde::{Deserialize, Serialize};

/// A rank's variable, and those that may hold the job's size. Slurm's come last: the ranks of an `mpirun` in an
/// allocation inherit them from its daemons.
pub const VARIABLES: [(&str, &[&str]); 8] = [
    ("OMPI_COMM_WORLD_RANK", &["OMPI_COMM_WORLD_SIZE"]),
    ("PMI_RANK", &["PMI_SIZE"]),
    ("MV2_COMM_WORLD_RANK", &["MV2_COMM_WORLD_SIZE"]),
    ("PALS_RANKID", &["PMI_SIZE"]),
    ("FLUX_TASK_RANK", &["FLUX_JOB_SIZE"]),
    ("PMIX_RANK", &[]),
    ("ALPS_APP_PE", &[]),
    ("SLURM_PROCID", &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub rank: u32,
    pub size: Option<u32>,
}

impl Identity {
    pub fn own() -> Option<Self> {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// Whether srun started this very process, and not a launcher's daemon.
    pub fn is_sruns() -> bool {
        std::env::var("SLURM_TASK_PID").is_ok_and(|pid| pid.parse() == Ok(std::process::id()))
    }

    pub fn from_variables(get: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let number = |name: &str| get(name)?.trim().parse().ok();
        // Under `srun --mpi=pmix`, only Slurm's own variables give the size.
        let is_slurms = get("PMIX_NAMESPACE").is_some_and(|namespace| namespace.starts_with("slurm"));
        let mut known = VARIABLES.into_iter().filter(|(rank, _)| !is_slurms || *rank != "PMIX_RANK");
        known.find_map(|(rank, sizes)| {
            Some(Self { rank: number(rank)?, size: sizes.iter().find_map(|size| number(size)) })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_launcher_names_the_rank() {
        let of = |variables: &str| {
            let get = |name: &str| variables.split(' ').find_map(|pair| pair.strip_prefix(&format!("{name}=")));
            Identity::from_variables(|name| get(name).map(String::from)).map(|own| (own.rank, own.size))
        };
        let slurm = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_NTASKS=8";
        assert_eq!(of(slurm), Some((1, Some(2))));
        assert_eq!(of(&format!("{slurm} OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8")), Some((5, Some(8))));
        assert_eq!(of(&format!("{slurm} PMI_RANK=3 PMI_SIZE=4")), Some((3, Some(4))));
        assert_eq!(of(&format!("{slurm} PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.0")), Some((1, Some(2))));
        assert_eq!(of(&format!("{slurm} PMIX_RANK=6 PMIX_NAMESPACE=prterun-n1-9@1")), Some((6, None)));
        assert_eq!([of("PALS_RANKID=2"), of("PMI_RANK=x"), of("")], [Some((2, None)), None, None]);
    }
}
