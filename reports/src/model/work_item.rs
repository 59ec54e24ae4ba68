//! A guilty work-item as the log prints it, and each vendor's traps in finding it again.

/// `[x, y, z]`, with x varying fastest. That is SYCL's *last* index.
pub type Dim3 = [u64; 3];

/// How far printed coordinates can be taken at their word.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Coordinates {
    #[default]
    Exact,
    /// compute-sanitizer with `--language fortran`, inferred from a Fortran source and no coordinate being 0.
    FromOne,
    /// ROCm's ASan: the workgroup's X is credible, while Y and Z can be garbage that looks plausible.
    DoubtfulYz,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WorkItem {
    /// As printed. Intel prints none; Ascend's block N is `[N, 0, 0]`.
    pub workgroup: Option<Dim3>,
    /// As printed.
    pub local_id: Option<Dim3>,
    /// AMD only: `x + sx * (y + sy * z)` within the workgroup. It is not a lane.
    pub flat_id: Option<u64>,
    /// Intel only, and its safest key, because the runtime may pick the workgroup size.
    pub global_id: Option<Dim3>,
    /// Ascend only: `aiv`, `aic` or `aicore`. Each type numbers its blocks separately.
    pub core: Option<&'static str>,
    /// What this work-item accessed.
    pub address: Option<u64>,
    pub rank: Option<u32>,
    pub coordinates: Coordinates,
}

impl WorkItem {
    /// The workgroup from 0, with `None` for each axis that a breakpoint must not depend on.
    ///
    /// AMD's Y and Z are trusted only if both fit `grid`, the dispatch's size in workgroups.
    pub fn workgroup_to_match(&self, grid: Option<Dim3>) -> [Option<u64>; 3] {
        let Some([x, y, z]) = self.workgroup.map(|id| self.zero_based(id)) else { return [None; 3] };
        let fits = grid.is_some_and(|[_, rows, layers]| y < rows && z < layers);
        let is_trusted = self.coordinates != Coordinates::DoubtfulYz || fits;
        [Some(x), is_trusted.then_some(y), is_trusted.then_some(z)]
    }

    /// The id within the workgroup, from 0. AMD's flat id needs the workgroup's size.
    pub fn local_id_to_match(&self, workgroup_size: Option<Dim3>) -> Option<Dim3> {
        if let Some(id) = self.local_id {
            return Some(self.zero_based(id));
        }
        let (flat, [width, height, depth]) = (self.flat_id?, workgroup_size?);
        let row = flat.checked_div(width)?;
        let z = row.checked_div(height)?;
        (z < depth).then(|| [flat % width, row % height, z])
    }

    /// The wave's index within its workgroup, and the lane, of AMD's flat id.
    pub fn wave_and_lane(&self, wave_size: u64) -> Option<(u64, u64)> {
        let flat = self.flat_id?;
        Some((flat.checked_div(wave_size)?, flat % wave_size))
    }

    fn zero_based(&self, id: Dim3) -> Dim3 {
        if self.coordinates == Coordinates::FromOne { id.map(|axis| axis.saturating_sub(1)) } else { id }
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.flat_id == other.flat_id
            && self.local_id == other.local_id
            && self.workgroup == other.workgroup
            && self.global_id == other.global_id
            && (self.core, self.rank) == (other.core, other.rank)
    }
}
