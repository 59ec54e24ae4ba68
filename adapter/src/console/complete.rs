//! Completion of a console line.

use super::{Console, help};

impl Console<'_> {
    /// The words that could replace the last one of `line`, and where that begins, in characters.
    pub async fn complete(&self, line: &str) -> (usize, Vec<String>) {
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let (before, word) = match line.strip_prefix("-exec ") {
            Some(_) => line.split_at(line.trim_end_matches(|letter| is_in_word(letter) || letter == '-').len()),
            None if line.starts_with('-') && "-exec".starts_with(line) => ("", line),
            None => line.split_at(line.trim_end_matches(is_in_word).len()),
        };
        let commands =
            help::words().filter(|command| matches!(before, "" | ":") && command.starts_with(word)).map(str::to_owned);
        let for_debugger = match line.strip_prefix("-exec ") {
            Some(command) => Some(command.to_owned()),
            // With nothing to go on, the debugger would read every symbol of the program.
            None if before == ":" || (word.is_empty() && !before.ends_with(['.', '>'])) => None,
            None => Some(format!(
                "print {}",
                line.trim_start_matches('?').trim_start_matches("lanes ").trim_start_matches("memory ")
            )),
        };
        let mut words: Vec<_> = commands.collect();
        if let (Some(asked), Ok((stop, call))) = (for_debugger, self.in_focus().await) {
            let matches =
                stop.debugger.complete(stop.context_or_caller(call).await.ok(), &asked).await.unwrap_or_default();
            let kept = asked.strip_suffix(word).unwrap_or(&asked);
            words.extend(matches.iter().filter_map(|whole| whole.strip_prefix(kept)).map(str::to_owned));
        }
        words.sort();
        words.dedup();
        (before.chars().count(), words)
    }
}
