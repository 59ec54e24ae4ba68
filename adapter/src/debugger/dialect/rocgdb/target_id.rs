//! ROCgdb keeps a wave's and a lane's coordinates in its `target-id`. Any part can be `?`.

use crate::debugger::stack;
use crate::model::{Dim3, Lane, LaneState, Wave, WaveKey};
use mi_parser::Fields;
use regex::Regex;
use std::sync::LazyLock;

/// Agent, queue, dispatch and wave handles; the cluster if any; the workgroup; the index there.
static WAVE: LazyLock<Regex> =
    regex!(r"^AMDGPU (?:Wave|Thread) +([\d?]+):[\d?]+:([\d?]+):\d+ +(?:(\([^)]*\))/)?(\([^)]*\))/([\d?]+)");

/// The wave in a `-thread-info` row, and its cluster. With one, its `group` is still relative to that.
pub fn wave(row: &Fields) -> Option<(Wave, Option<Dim3>)> {
    let parts = WAVE.captures(row.str("target-id")?)?;
    let cluster = parts.get(3).map(|cluster| Dim3::parse(cluster.as_str(), 0));
    let frame = row.fields("frame").map(stack::frame);
    let wave = Wave {
        key: WaveKey::Numbered(row.parse("id")?),
        gpu: parts[1].parse().ok(),
        dispatch: parts[2].parse().ok(),
        group: Dim3::parse(&parts[4], 0).filter(|_| cluster != Some(None)),
        index: parts[5].parse().ok(),
        known_lane: 0,
        has_divergent_lanes: false,
        pc: frame.as_ref().map(|frame| frame.pc),
        location: frame.map(|frame| frame.location).unwrap_or_default(),
    };
    Some((wave, cluster.flatten()))
}

pub fn group_in_grid(dispatch: &Fields, cluster: Dim3, group: Dim3) -> Option<Dim3> {
    let items = |name| Dim3::parse(dispatch.str(name)?, 1);
    let groups_per_cluster = items("cluster")?.zip(items("workgroup")?, |items, size| items / size.max(1));
    Some(cluster.zip(groups_per_cluster, u64::saturating_mul).zip(group, u64::saturating_add))
}

/// The lane in a `-lane-info` row, unless it has no work-item.
pub fn lane(row: &Fields) -> Option<Lane> {
    let state = match row.str("state")? {
        "A" => LaneState::Active,
        "I" => LaneState::Inactive,
        _ => return None,
    };
    let local_id = row.str("target-id").and_then(|id| Dim3::parse(id.rsplit_once('[')?.1, 0));
    Some(Lane { index: row.parse("id")?, state, local_id, pc: None })
}

/// The handle in an agent's or dispatch's `INFERIOR.HANDLE`.
pub fn handle(row: &Fields) -> Option<u64> {
    row.str("id")?.rsplit('.').next()?.parse().ok()
}

/// Reads `0-3 8`.
pub fn lane_list(text: &str) -> Vec<u32> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse::<u8>().ok()?..=last.parse().ok()?)
    };
    text.split_whitespace().filter_map(range).flatten().map(u32::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(pairs: &[(&str, &str)]) -> Fields {
        let mut row = Fields::default();
        pairs.iter().for_each(|(name, text)| row.push(name, text));
        row
    }

    fn parse(target_id: &str) -> Option<(Wave, Option<Dim3>)> {
        wave(&row(&[("id", "6"), ("target-id", target_id)]))
    }

    #[test]
    fn every_spelling_of_a_wave_is_read() {
        assert_eq!(parse("AMDGPU Wave 1:2:3:4 (2,0,0)/1").unwrap().0.coordinates(), "(2,0,0)/1");
        assert_eq!(parse("AMDGPU Thread 2:3:1:1 (130944,0,0)/0").unwrap().0.gpu, Some(2));
        let unknown = parse("AMDGPU Wave 1:2:?:1 (?,?,?)/?").unwrap().0;
        assert_eq!((unknown.coordinates().as_str(), unknown.dispatch), ("(?,?,?)/?", None));
        assert_eq!(parse("Thread 0x7ffff7e96000 (LWP 886)"), None);
    }

    #[test]
    fn a_clustered_workgroup_is_placed_in_the_grid() {
        let (wave, cluster) = parse("AMDGPU Wave 1:2:3:4 (3,1,0)/(1,0,0)/2").unwrap();
        let dispatch = row(&[("cluster", "[128,2,1]"), ("workgroup", "[64,1,1]")]);
        assert_eq!(group_in_grid(&dispatch, cluster.unwrap(), wave.group.unwrap()), Some(Dim3([7, 2, 0])));
    }

    #[test]
    fn hit_lanes_are_numbers_and_ranges() {
        assert_eq!(lane_list("4-6 9"), [4, 5, 6, 9]);
    }
}
