//! The members of structs and containers, from gdb's variable objects.

use super::Debugger;
use super::variables::variable;
use crate::Result;
use crate::mi::Command;
use crate::model::expression::{is_identifier, operand};
use crate::model::{FrameContext, Shape, Variable, type_name};
use mi_parser::Fields;
use std::ops::Range;

impl Debugger {
    /// The members of a struct, with those of its base classes and anonymous unions; or what a pointer points to.
    /// `page` applies to containers alone, and the flag says whether one has more.
    pub async fn members(
        &self,
        context: FrameContext,
        parent: &Variable,
        page: Range<usize>,
    ) -> Result<(Vec<Variable>, bool)> {
        let object = parent
            .object
            .as_deref()
            .ok_or_else(|| error!("`{}` is hidden by an inner variable of that name", parent.name))?;
        let listing = self.children(context, object, parent.is_container.then_some(page.clone())).await?;
        if parent.is_container {
            return Ok((container_items(&listing, page.start), listing.str("has_more") == Some("1")));
        }
        let mut found = Vec::new();
        self.flatten(context, &listing, None, &mut found).await?;
        let access = |name: &str| {
            let parent_operand = operand(parent.expression.as_deref()?);
            Some(match parent.shape {
                _ if name.starts_with('*') => format!("*{parent_operand}"),
                _ if name.parse::<usize>().is_ok() => format!("{parent_operand}[{name}]"),
                _ if !name.split("::").all(is_identifier) => return None,
                Shape::Pointer => format!("{parent_operand}->{name}"),
                _ => format!("{parent_operand}.{name}"),
            })
        };
        let member = |(row, base): &(Fields, Option<String>)| {
            let own = row.str("exp").unwrap_or("");
            let is_repeated = found.iter().filter(|(other, _)| other.str("exp") == Some(own)).count() > 1;
            let name = base.as_ref().filter(|_| is_repeated).map_or(own.to_owned(), |base| format!("{base}::{own}"));
            let expression = access(&name).filter(|_| !names_its_type(row) || row.str("dynamic").is_none());
            variable(row, name, expression)
        };
        Ok((found.iter().map(member).collect(), false))
    }

    async fn children(&self, context: FrameContext, object: &str, page: Option<Range<usize>>) -> Result<Fields> {
        let list = Command::new("-var-list-children --all-values").arg(object);
        Ok(self.at(context, page.map_or(list.clone(), |page| list.arg(page.start).arg(page.end))).await?.fields)
    }

    async fn flatten(
        &self,
        context: FrameContext,
        listing: &Fields,
        base: Option<&str>,
        found: &mut Vec<(Fields, Option<String>)>,
    ) -> Result<()> {
        let is_access_label = |row: &Fields| row.str("type").is_none();
        // In C++ every member is under an access label, and only base classes stand beside those.
        let lists_bases = listing.rows("children").all(|row| is_access_label(row) || names_its_type(row))
            && !listing.rows("children").any(|row| row.str("name").is_some_and(is_under_access_label));
        for row in listing.rows("children") {
            let name = row.str("exp").unwrap_or("");
            let is_base = lists_bases && !is_access_label(row) && row.str("dynamic").is_none();
            if is_base || is_access_label(row) || name.starts_with("<anonymous ") {
                let inner = self.children(context, row.str("name").unwrap_or(""), None).await?;
                Box::pin(self.flatten(context, &inner, if is_base { Some(name) } else { base }, found)).await?;
            } else {
                found.push((row.clone(), base.map(str::to_owned)));
            }
        }
        Ok(())
    }
}

fn names_its_type(row: &Fields) -> bool {
    row.str("type").map(type_name::plain).as_deref() == row.str("exp")
}

fn is_under_access_label(object: &str) -> bool {
    matches!(object.rsplit('.').nth(1), Some("public" | "private" | "protected"))
}

/// A pretty-printer gives a map's keys and values in turn.
fn container_items(listing: &Fields, first: usize) -> Vec<Variable> {
    let rows: Vec<_> = listing.rows("children").collect();
    if listing.str("displayhint") != Some("map") {
        return rows.iter().map(|row| variable(row, row.str("exp").unwrap_or("").into(), None)).collect();
    }
    let entry = |(at, pair): (usize, &[&Fields])| match pair[0].str("value").filter(|key| !key.contains("{...}")) {
        Some(key) => vec![variable(pair[1], format!("[{key}]"), None)],
        None => ["key", "value"]
            .iter()
            .zip(pair)
            .map(|(part, row)| variable(row, format!("[{}] {part}", first / 2 + at), None))
            .collect(),
    };
    rows.chunks_exact(2).enumerate().flat_map(entry).collect()
}
