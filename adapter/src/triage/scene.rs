//! Reads a stop: who is where, and the stacks that matter.

use super::report::{self, Example, Group, Local, Place, Report, Stack};
use crate::Result;
use crate::diagnose::barrier::{self, Crowd};
use crate::model::access::{BadLane, FaultingAccess};
use crate::model::{Fault, Frame, LaneState, Location, Radix, ThreadKey, Wave, WaveKey, counted, lane_set, wave_list};
use crate::sources::Sources;
use crate::stop::{FrameRef, Stop};
use crate::view::{self, ScopeKind, Viewer};
use futures_util::future::join_all;
use std::collections::{BTreeMap, HashSet};

const EXAMPLES: usize = 3;
const MAX_FRAMES: usize = 16;
const FRAMES_WITH_LOCALS: usize = 3;
/// With no fault to point at one, this many waves have their stacks shown, each from another line.
const MAX_WAVE_STACKS: usize = 2;
const MAX_HOST_THREADS: usize = 256;

/// What cannot be read becomes a note, and costs nothing else of the report.
pub async fn describe(stop: &Stop, is_at_fault: bool, sources: &Sources, report: &mut Report) {
    report.word = stop.debugger.words().wave;
    let waves = stop.all_waves().await;
    let has_no_waves = waves.as_ref().is_ok_and(|waves| waves.is_empty());
    let waves = waves.unwrap_or_else(|cause| {
        report.notes.push(format!("The threads cannot be listed: {cause}"));
        Default::default()
    });
    let groups = group_waves(stop, &waves, sources, !is_at_fault).await;
    let hosts = host_threads(stop).await;
    report.is_idle_gpu = has_no_waves && hosts.is_empty() && !is_at_fault && stop.debugger.local_dump.get().is_some();
    let subjects: Vec<_> = match &groups[..] {
        _ if is_at_fault => vec![stop.info.thread],
        [] if report.is_idle_gpu => Vec::new(),
        [] => vec![hosts.first().map_or(stop.info.thread, |(thread, _)| *thread)],
        _ => {
            for (_, wave) in groups.iter().take(MAX_WAVE_STACKS) {
                // The lane that is late need not be one that is active.
                let _ = stop.focus_wave(wave, wave.has_divergent_lanes.then_some(wave.known_lane)).await;
            }
            groups.iter().take(MAX_WAVE_STACKS).map(|(_, wave)| ThreadKey::Wave(wave.key)).collect()
        }
    };
    report.waves = groups.into_iter().map(|(group, _)| group).collect();
    for thread in subjects {
        match stack(stop, thread, sources).await {
            Ok(stack) => report.stacks.push(stack),
            Err(cause) => report.notes.push(format!("A stack cannot be read: {cause}")),
        }
    }
    report.host_threads = group_hosts(stop, &hosts, sources).await;
}

/// One sentence on a program that has no fault.
pub fn who_waits(report: &Report) -> String {
    let waiting: Vec<_> = report.waves.iter().filter(|group| group.at_barrier).collect();
    let who = |group: &Group| match &group.examples[..] {
        [only] => format!("{only} is at {}", group.place.label),
        _ => format!("{} are at {}", counted(group.count, report.word), group.place.label),
    };
    match (&report.waves[..], &waiting[..]) {
        ([], _) if report.is_idle_gpu => "No kernel was running.".into(),
        ([], _) => {
            let frames = report.stacks.first().map_or(&[][..], |stack| &stack.frames);
            let own = frames.iter().find(|frame| frame.place.source.is_some()).or(frames.first());
            own.map(|frame| format!("The main thread is at {}.", frame.place.label)).unwrap_or_default()
        }
        ([late, ..], [.., barrier]) if late.awaited => {
            let count = waiting.iter().map(|group| group.count).sum();
            let verb = if count == 1 { "waits" } else { "wait" };
            let lines =
                if waiting.len() == 1 { format!("the barrier at {}", barrier.place.label) } else { "barriers".into() };
            format!("{} {verb} at {lines}, but {}.", counted(count, report.word), who(late))
        }
        ([only], [_]) => format!("Every {} waits at the barrier at {}.", report.word, only.place.label),
        ([only], _) => format!("Every {} is at {}.", report.word, only.place.label),
        ([rarest, ..], _) => format!("On the rarest line, {}.", who(rarest)),
    }
}

pub async fn fault(stop: &Stop, fault: &Fault, sources: &Sources) -> report::Fault {
    let (thread, wave) = (stop.info.thread, stop.info.wave.as_ref());
    let frames = stop.calls(thread, 0..MAX_FRAMES).await.unwrap_or_default().0;
    let frames: Vec<_> = frames.into_iter().map(|(_, frame)| frame).collect();
    let active = match wave {
        Some(wave) if !fault.reported_late => stop.active_lanes(wave.key).await.unwrap_or_default(),
        _ => Vec::new(),
    };
    let access = fault.access.as_deref();
    let bad_access = |bad: &BadLane| report::BadAccess {
        lane: bad.lane,
        address: bad.address.map(|address| address.to_string()),
        proven: bad.is_proven,
    };
    let mut disassembly = Vec::new();
    if let (Some(top), Ok(call)) =
        (frames.first().filter(|top| wave.is_some() && !top.location.has_source()), stop.top_call(thread).await)
    {
        let pc = access.map_or(top.pc, |access| access.pc);
        let line = |(address, text)| report::Instruction {
            address: format!("{address:#x}"),
            text,
            is_at_fault: address == pc,
        };
        disassembly.extend(view::code_around(stop, call, pc).await.into_iter().map(line));
    }
    report::Fault {
        pc: access.map(|access| format!("{:#x}", access.pc)),
        instruction: access.map(|access| access.instruction.clone()),
        access: access.map(FaultingAccess::verb),
        size: access.map(|access| access.size),
        accesses: access.iter().flat_map(|access| &access.bad_lanes).map(bad_access).collect(),
        disassembly,
        name: fault.name.clone(),
        meaning: fault.meaning.clone(),
        thread: name(stop, thread).await,
        workgroup: wave.and_then(|wave| wave.group).map(|group| group.0),
        wave: wave.and_then(|wave| wave.index),
        lane: access
            .and_then(FaultingAccess::proven_lane)
            .or(fault.lane)
            .or(active.first().copied().filter(|_| active.len() == 1)),
        place: place(&own_location(&frames), sources),
        line_is_approximate: fault.line_is_approximate(),
    }
}

/// Each line's group and one wave of it. Those that hold up a barrier come first, then the rarest.
async fn group_waves(stop: &Stop, waves: &[Wave], sources: &Sources, finds_barriers: bool) -> Vec<(Group, Wave)> {
    let unexamined = |line: Vec<&Wave>| Crowd { at_barrier: false, waves: line.into_iter().cloned().collect() };
    let crowds = match finds_barriers {
        true => barrier::crowds(stop, waves).await,
        false => wave_list::by_line(waves).into_iter().map(unexamined).collect(),
    };
    let workgroup = |wave: &Wave| Some((wave.gpu, wave.dispatch, wave.group?));
    let at_barriers = crowds.iter().filter(|crowd| crowd.at_barrier).flat_map(|crowd| &crowd.waves);
    let waiting: HashSet<_> = at_barriers.filter_map(workgroup).collect();
    let group = |Crowd { at_barrier, waves }| {
        let place = place(&waves[0].location, sources);
        (Group { place, count: waves.len(), examples: Vec::new(), at_barrier, awaited: false }, waves)
    };
    let mut groups: Vec<_> = crowds.into_iter().map(group).collect();
    let is_awaited = |wave: &Wave| workgroup(wave).is_some_and(|own| waiting.contains(&own));
    for (group, line) in &mut groups {
        line.sort_by_key(|wave| (finds_barriers || ThreadKey::Wave(wave.key) != stop.info.thread, !is_awaited(wave)));
        group.awaited = !group.at_barrier && is_awaited(&line[0]);
        group.examples = line.iter().take(EXAMPLES).map(|wave| Example::Wave(stop.name(wave))).collect();
    }
    groups.sort_by_key(|(group, line)| {
        (finds_barriers || ThreadKey::Wave(line[0].key) != stop.info.thread, !group.awaited)
    });
    groups.into_iter().map(|(group, line)| (group, line[0].clone())).collect()
}

async fn host_threads(stop: &Stop) -> Vec<(ThreadKey, String)> {
    let stands_in = |thread: ThreadKey| thread == stop.info.thread && stop.info.orphan().is_some();
    let listed = stop.threads().await.unwrap_or_default().into_iter().filter(|(thread, _)| !stands_in(*thread));
    let mut threads: Vec<_> =
        listed.filter(|(thread, _)| thread.wave().is_none()).map(|(thread, name)| (thread, name.text(None))).collect();
    threads.sort();
    threads
}

async fn group_hosts(stop: &Stop, hosts: &[(ThreadKey, String)], sources: &Sources) -> Vec<Group> {
    let stacks = join_all(hosts.iter().take(MAX_HOST_THREADS).map(|(thread, _)| stop.stack(*thread, 0))).await;
    let mut lines: BTreeMap<Location, Vec<&String>> = BTreeMap::new();
    for (at, (_, name)) in hosts.iter().enumerate() {
        let location = stacks.get(at).and_then(|stack| stack.as_deref().ok()).map(own_location);
        lines.entry(location.unwrap_or_default()).or_default().push(name);
    }
    let group = |(location, names): (Location, Vec<&String>)| Group {
        place: place(&location, sources),
        count: names.len(),
        examples: names.into_iter().take(EXAMPLES).cloned().map(Example::HostThread).collect(),
        at_barrier: false,
        awaited: false,
    };
    let mut groups: Vec<_> = lines.into_iter().map(group).collect();
    groups.sort_by_key(|group| (group.place.source.is_none(), group.count));
    groups
}

fn own_location(frames: &[Frame]) -> Location {
    let mut locations = frames.iter().map(|frame| &frame.location);
    locations.clone().find(|location| location.is_users()).or(locations.next()).cloned().unwrap_or_default()
}

async fn name(stop: &Stop, thread: ThreadKey) -> String {
    let name = match thread {
        _ if thread == stop.info.thread && stop.info.orphan().is_some() => {
            Some(format!("a {} that had ended", stop.debugger.words().wave))
        }
        ThreadKey::Wave(key) => stop.wave(key).await.ok().map(|wave| stop.name(&wave).to_string()),
        ThreadKey::Host(_) => host_threads(stop)
            .await
            .into_iter()
            .find(|(key, _)| *key == thread)
            .map(|(_, name)| format!("thread {name}")),
    };
    name.unwrap_or("a thread".into())
}

async fn stack(stop: &Stop, thread: ThreadKey, sources: &Sources) -> Result<Stack> {
    // An MPI or GPU runtime can be many frames deep before the program's own begin.
    let (mut calls, _) = stop.calls(thread, 0..4 * MAX_FRAMES).await?;
    let first_own = calls.iter().position(|(_, frame)| frame.location.is_users());
    let wanted = MAX_FRAMES.max(first_own.unwrap_or(0) + FRAMES_WITH_LOCALS);
    let has_more_frames = calls.len() > wanted;
    calls.truncate(wanted);
    let (mut frames, mut with_locals) = (Vec::new(), 0);
    for (at, (call, frame)) in calls.iter().enumerate() {
        let is_kernel = thread.wave().is_some() && !has_more_frames && at + 1 == calls.len();
        let is_worthwhile = first_own.map_or(frame.location.has_source(), |_| frame.location.is_users());
        // An inlined call that only the line table knows would repeat its caller's.
        let is_own = calls.get(at + 1).is_none_or(|(_, caller)| caller.level != frame.level);
        let has_locals =
            (is_worthwhile || is_kernel && !frame.location.has_source()) && is_own && with_locals < FRAMES_WITH_LOCALS;
        with_locals += usize::from(has_locals);
        let locals = if has_locals { locals(stop, *call).await } else { Vec::new() };
        frames.push(report::Frame { place: place(&frame.location, sources), locals });
    }
    let (lane, lanes) = match thread.wave() {
        Some(key) => (Some(stop.focused_lane(thread).await?), divergence(stop, key).await.unwrap_or_default()),
        None => (None, Vec::new()),
    };
    Ok(Stack { thread: name(stop, thread).await, lane, lanes, frames, has_more_frames })
}

async fn locals(stop: &Stop, call: FrameRef) -> Vec<Local> {
    let viewer = Viewer { stop, radix: Radix::Natural, is_flat: true };
    let rows = view::children(&view::scope(stop, call, ScopeKind::Locals).node, viewer, None).await;
    let local = |row: view::Row| Local {
        summary: row.remark.map(|remark| remark.to_string()),
        name: row.name,
        type_name: row.type_name,
        value: row.value,
    };
    rows.unwrap_or_else(|cause| vec![view::Row::new("locals", format!("<{cause}>"))]).into_iter().map(local).collect()
}

async fn divergence(stop: &Stop, key: WaveKey) -> Result<Vec<String>> {
    let lanes = stop.lanes(key).await?;
    if lanes.iter().all(|lane| lane.state == LaneState::Active) {
        return Ok(Vec::new());
    }
    let stacks = join_all(lanes.iter().map(|lane| stop.stack(ThreadKey::Wave(key), lane.index))).await;
    let mut places: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    for (lane, stack) in lanes.iter().zip(stacks) {
        let place = match lane.state {
            LaneState::Active => format!("active at {}", own_location(&stack?)),
            LaneState::Divergent => format!("divergent at {}", own_location(&stack?)),
            LaneState::Inactive => "inactive".into(),
        };
        places.entry(place).or_default().push(lane.index);
    }
    Ok(places.into_iter().map(|(place, lanes)| format!("{}: {place}", lane_set::describe(&lanes))).collect())
}

pub fn place(location: &Location, sources: &Sources) -> Place {
    let source = sources.quote(location).map(|line| line.trim().replace('\t', " "));
    let Location { file, line, function } = location.clone();
    Place { source, label: location.to_string(), function, file, line }
}
