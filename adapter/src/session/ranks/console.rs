//! Console lines that reach across the ranks of a job.

use super::Ranks;
use crate::console::ranks::{self, RankLine};
use crate::launch::mpi::describe_ranks;
use crate::model::{StopReason, frame};
use crate::session::evaluate::is_from_console;
use crate::session::handles::TargetIndex;
use crate::session::{Answer, Session};
use crate::wire::Request;
use crate::{Error, Result};
use futures_util::future::join_all;
use serde_json::{Value, json};

fn text(text: String) -> Answer {
    json!({"result": text, "variablesReference": 0}).into()
}

fn reply(answer: &Result<Answer>) -> String {
    match answer {
        Ok(answer) => answer.body["result"].as_str().unwrap_or_default().to_owned(),
        Err(cause) => format!("<{cause}>"),
    }
}

fn changed(request: &Request, changes: Value) -> Request {
    let mut raw_arguments = request.raw_arguments.clone();
    changes.as_object().into_iter().flatten().for_each(|(key, value)| raw_arguments[key] = value.clone());
    Request { seq: request.seq, command: request.command.clone(), raw_arguments }
}

impl Session {
    pub(in crate::session) async fn evaluate_in_job(&self, request: &Request) -> Result<Answer> {
        let line = request.raw_arguments["expression"].as_str().unwrap_or_default().trim();
        let (Some(running), Some(command), true) = (self.job(), ranks::parse(line), is_from_console(request)) else {
            return self.evaluate(request).await;
        };
        if !line.contains([' ', ':']) && self.evaluate(&changed(request, json!({"context": "watch"}))).await.is_ok() {
            return self.evaluate(request).await;
        }
        Box::pin(self.rank_command(&running.ranks, request, line, command)).await
    }

    async fn rank_command(
        &self,
        ranks: &Ranks,
        request: &Request,
        line: &str,
        command: RankLine<'_>,
    ) -> Result<Answer> {
        if self.shown_target().is_none() && command != RankLine::List {
            fail!("The job is running; pause it first");
        }
        match command {
            RankLine::List => Ok(text(self.list_ranks().await)),
            RankLine::Go(rank) => {
                let index = self.index_of(rank)?;
                self.hold(ranks, index).await.map_err(|cause| error!("Rank {rank}: {cause}"))?;
                let events = self.go_to_rank(ranks, request, index).await?;
                Ok(Answer { events, ..text(format!("rank {rank}: {}", self.whereabouts(index).await)) })
            }
            RankLine::In(rank, line) => {
                let index = self.index_of(rank)?;
                let answer = self.in_rank(ranks, request, index, &line).await;
                let mut answer = answer
                    .map_err(|cause| if cause == Error::Cancelled { cause } else { error!("Rank {rank}: {cause}") })?;
                answer.body["result"] =
                    self.with_rank(index, answer.body["result"].as_str().unwrap_or_default()).into();
                if !answer.events.is_empty() {
                    answer.events = self.go_to_rank(ranks, request, index).await?;
                }
                Ok(answer)
            }
            RankLine::InEach(line) => {
                let indices = self.live_targets();
                join_all(indices.iter().map(|index| self.hold(ranks, *index))).await;
                let mut replies = Vec::new();
                for index in indices {
                    replies.push((index, reply(&self.in_rank(ranks, request, index, line).await)));
                }
                Ok(text(self.merged(replies)))
            }
            RankLine::Search { lists_all } => self.search_ranks(ranks, request, line, lists_all).await,
        }
    }

    /// The selected rank is searched first.
    async fn search_ranks(&self, ranks: &Ranks, request: &Request, line: &str, lists_all: bool) -> Result<Answer> {
        let (mut indices, selected) = (self.live_targets(), self.selected_thread(request).map(|(index, _)| index));
        indices.sort_by_key(|index| Some(*index) != selected.or(self.shown_target()));
        let (mut replies, mut first, mut has_searched) = (Vec::new(), None, false);
        for index in indices {
            let answer = self.in_rank(ranks, request, index, line).await;
            if answer.as_ref().err() == Some(&Error::Cancelled) {
                return answer;
            }
            has_searched |= answer.is_ok();
            let has_match = answer.as_ref().is_ok_and(|answer| !answer.events.is_empty());
            replies.insert(
                if has_match && first.is_none() { 0 } else { replies.len() },
                (index, self.with_rank(index, &reply(&answer))),
            );
            first = first.or(has_match.then_some(index));
            if has_match && !lists_all {
                break;
            }
        }
        match first {
            Some(index) => {
                Ok(Answer { events: self.go_to_rank(ranks, request, index).await?, ..text(self.merged(replies)) })
            }
            None if has_searched => Ok(text(self.merged(replies))),
            None => fail!("{}", self.merged(replies)),
        }
    }

    /// Runs a line in a rank. The answer's events only tell that the focus moved there; they are not for the editor.
    async fn in_rank(&self, ranks: &Ranks, request: &Request, index: TargetIndex, line: &str) -> Result<Answer> {
        let stop = self.hold(ranks, index).await?;
        let selected = request.raw_arguments["frameId"].as_i64().and_then(|id| self.handles.borrow().frame(id).ok());
        let call = match selected.filter(|(owner, _)| *owner == index) {
            Some((_, call)) => call,
            None => {
                // A rank that was halted from outside is deep in a library.
                let (calls, _) = stop.calls(stop.focus(), 0..64).await?;
                let own = calls.iter().find(|(_, frame)| frame.location.is_users());
                own.or(calls.first()).ok_or_else(|| error!("The debugger gives no stack"))?.0
            }
        };
        let (frame, shown) = (self.handles.borrow_mut().frame_id(index, call), self.shown_thread.get());
        let answer =
            self.evaluate(&changed(request, json!({"expression": line, "frameId": frame, "context": "repl"}))).await;
        if answer.as_ref().is_ok_and(|answer| !answer.events.is_empty()) {
            self.shown_thread.set(shown);
        }
        answer
    }

    fn selected_thread(&self, request: &Request) -> Option<(TargetIndex, crate::model::ThreadKey)> {
        let (index, call) = self.handles.borrow().frame(request.raw_arguments["frameId"].as_i64()?).ok()?;
        Some((index, call.thread))
    }

    async fn go_to_rank(
        &self,
        ranks: &Ranks,
        request: &Request,
        index: TargetIndex,
    ) -> Result<Vec<(&'static str, Value)>> {
        let stop = self.target(index)?.stop()?;
        ranks.mark_seen(index, &stop);
        // Helix must be told that the very thread it shows has gone on.
        if let Some((owner, thread)) = self.selected_thread(request).filter(|_| self.editor.get().is_helix) {
            self.shown_thread.set(Some(self.handles.borrow_mut().thread_id(owner, thread)));
        }
        Ok(self.redraw(index, &stop, None).await)
    }

    async fn list_ranks(&self) -> String {
        let indices: Vec<_> = self.all_targets().into_iter().map(|(index, _)| index).collect();
        join_all(indices.iter().map(|index| self.look_at(*index))).await;
        let places = join_all(indices.iter().map(|index| self.whereabouts(*index))).await;
        self.merged(indices.into_iter().zip(places).collect())
    }

    async fn whereabouts(&self, index: TargetIndex) -> String {
        let Ok(stop) = self.target(index).and_then(|target| target.stop()) else {
            return match self.job().and_then(|running| running.exit_codes.borrow().get(&index).copied()) {
                Some(Some(code)) => format!("exited with {code}"),
                Some(None) => "ended".into(),
                None => "running".into(),
            };
        };
        let why = match &stop.info.reason {
            StopReason::Fault(fault) => &fault.name,
            StopReason::Breakpoint { .. } => "breakpoint",
            _ => "stopped",
        };
        let (calls, _) = stop.calls(stop.focus(), 0..64).await.unwrap_or_default();
        let own = calls.iter().position(|(_, frame)| frame.location.is_users()).unwrap_or(0);
        let callee = own.checked_sub(1).and_then(|callee| calls[callee].1.location.function.as_deref());
        let callee = callee.map(|name| format!(" in {}", frame::bare_name(name))).unwrap_or_default();
        format!(
            "{why}{callee}{}",
            calls.get(own).map(|(_, frame)| format!(" at {}", frame.location)).unwrap_or_default()
        )
    }

    /// Ranks that say the same share a reply, so that the odd one stands out.
    fn merged(&self, replies: Vec<(TargetIndex, String)>) -> String {
        let mut groups: Vec<(Vec<u32>, String)> = Vec::new();
        for (index, reply) in replies {
            match groups.iter_mut().find(|(_, known)| *known == reply) {
                Some((ranks, _)) => ranks.extend(self.rank_of(index)),
                None => groups.push((Vec::from_iter(self.rank_of(index)), reply)),
            }
        }
        let line = |(mut ranks, reply): (Vec<u32>, String)| {
            ranks.sort_unstable();
            format!("{}: {}", describe_ranks(&ranks), reply.replace('\n', "\n  "))
        };
        groups.into_iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// Adds the rank to every wave that a text names.
    pub(in crate::session) fn with_rank(&self, index: TargetIndex, text: &str) -> String {
        self.rank_of(index).map_or(text.to_owned(), |rank| ranks::qualify_waves(text, rank))
    }

    fn live_targets(&self) -> Vec<TargetIndex> {
        self.all_targets().into_iter().filter(|(_, target)| !target.has_ended()).map(|(index, _)| index).collect()
    }

    fn index_of(&self, rank: u32) -> Result<TargetIndex> {
        let debugged: Vec<_> = self.all_targets().iter().filter_map(|(index, _)| self.rank_of(*index)).collect();
        let found = debugged.iter().position(|known| *known == rank);
        found.ok_or_else(|| error!("Rank {rank} is not debugged: `mpi.ranks` has {}", describe_ranks(&debugged)))
    }
}
